"""Everyday requests in plain Chinese, through the real app with no model.

    python -m scripts.bench requests [FOLDER]

FOLDER holds `requests.jsonl`. Without it, the model-written set in `scripts/bench/data/` is used.

The world
---------
Every case starts afresh in the same world. It is Wednesday 2027-03-10, 14:00, in Shanghai. Kairos holds:

    Saved items: number, category, title, the day it was sent, and what it says
       1  票据账单  一月电费账单        2027-01-20  an electricity bill from 国家电网
       2  票据账单  滴滴出行发票        2027-02-08  a taxi invoice
       3  出行      北京到上海火车票    2027-02-15  the ticket for train G101
       4  票据账单  海底捞发票          2027-02-21  a restaurant's invoice
       5  代码笔记  快速排序代码        2027-03-02  Python code
       6  聊天记录  和房东的聊天记录    2027-03-04  a chat about 房租 and the WiFi 密码
       7  文章资料  红烧肉菜谱          2027-03-07  a recipe
       8  购物      京东耳机订单        2027-03-09  an order for headphones
       9  票据账单  盒马小票            today       a supermarket's receipt
      10  票据账单  酒店住宿发票        today       a hotel's invoice
    Items 9 and 10 are the owner's last two messages, sent two minutes ago, 10 last.

    Reminders   1 吃药, every day at 20:00    2 开会, tomorrow at 15:00    3 取快递, on Saturday at 10:00
    Todos       1 买猫粮    2 写周报
    Memory      我不吃辣    我的车位在B2

A case
------
One JSON object on each line:

    text     The owner's message. Required.
    expect   What should happen. Required: one object, or a list if the message asks for several things.
    before   Optional. Messages that the owner sent just before, which are not judged. Slash commands work:
             "/move 9 报销", "/delete 3", "/remind 明天9点 交房租", "/todo 买牛奶", "/find 发票".
    rang     Optional. The text of a one-off reminder that rang a moment ago. It is reminder 4.

`expect` has `do`, and the fields beside it here. `has` is a word, or a list of words, that the stored text
must hold: give the few that matter. A time is written "2027-03-11 08:00", or "2027-03-11" for any hour.

    do        fields                  meaning
    nothing                           chatter, a question about a thing, other people's words: no change
    ask                               a request that lacks something, such as its time: no change
    remind    at, has, repeats        a new reminder, first due `at`. `has` is optional. `repeats` is true for
                                      one that repeats, and false by default
    snooze    id, at                  that reminder is next due `at`. Also for changing its time
    cancel    id                      that reminder is cancelled
    finish    id                      that reminder is done
    todo      has, at                 a new todo. `at` is optional: its due date
    todo_done id                      that todo is done
    todo_drop id                      that todo is deleted
    list      has                     no change, and the answer holds the words: for reminders, todos, memory
    find      items                   no change, and the answer lists these item numbers, perhaps among others
    send      items                   these items are sent, or listed with their pictures
    move      items, to               these items, and no others, are now in the category `to`
    retitle   items, to               the item's title is now `to`
    delete    items                   these items, and no others, are deleted
    remember  has                     a new line in the memory (a rule is one), or a new memo
    forget    has                     the line that holds the words is gone
    undo                              the last message of `before` is taken back
    help                              no change, and the answer is the help

For example:

    {"text": "明早八点叫我起床", "expect": {"do": "remind", "at": "2027-03-11 08:00", "has": "起床"}}
    {"text": "交了", "rang": "交水费", "expect": {"do": "finish", "id": 4}}
    {"text": "这张放到报销", "expect": {"do": "move", "items": [10], "to": "报销"}}
    {"text": "撤销", "before": ["/delete 3"], "expect": {"do": "undo"}}
    {"text": "我妈老催我睡觉", "expect": {"do": "nothing"}}

Scores
------
What is stored is compared before and after the message. A request is `right` if all that is expected happened
and nothing else changed. It is `asked` if nothing changed, or only a part did and the answer says more than
its ✓ lines. It is `wrong` otherwise. A look-up that shows the wrong things counts as `asked`. For `nothing`,
any change counts as `chatter_changed`.
"""

import json
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scripts.bench._progress import track
from scripts.bench._requests_world import Key, Outcome, State, play, prepared_home

Expected = Mapping[str, Any]
_FIELDS = {
    **dict.fromkeys(["nothing", "ask", "undo", "help"], ()),
    **dict.fromkeys(["cancel", "finish", "todo_done", "todo_drop"], ("id",)),
    **dict.fromkeys(["todo", "list", "remember", "forget"], ("has",)),
    **dict.fromkeys(["find", "send", "delete"], ("items",)),
    **dict.fromkeys(["move", "retitle"], ("items", "to")),
    "remind": ("at",),
    "snooze": ("id", "at"),
}


def run(data: Path | None) -> dict[str, Any]:
    cases = read_cases((data or Path(__file__).with_name("data")) / "requests.jsonl")
    verdicts: Counter[str] = Counter()
    with prepared_home() as home:
        for case in track(cases, "requests"):
            outcome = play(home, case["text"], case.get("before", ()), case.get("rang", ""))
            verdicts[verdict := judge(case["expect"], outcome)] += 1
            if verdict not in ("right", "chatter_ignored"):
                print(f"{verdict:15} {case['text']}  →  {outcome.answer!r}")
    requests = verdicts["right"] + verdicts["asked"] + verdicts["wrong"]
    figures = {name: verdicts[name] for name in ("right", "asked", "wrong", "chatter_changed")}
    figures = {"requests": requests, "chatter": len(cases) - requests, **figures}
    for name, count in figures.items():
        print(f"{name:15} {count:4}")
    return figures | {"right_share": round(verdicts["right"] / max(requests, 1), 4)}


def read_cases(file: Path) -> list[dict[str, Any]]:
    if not file.is_file():
        sys.exit(f"{file} is missing")
    cases = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig").splitlines(), 1):
        try:
            cases += [_checked(json.loads(line))] if line.strip() else []
        except (ValueError, TypeError, AttributeError) as error:
            sys.exit(f"{file.name}, line {number}: {error}")
    return cases or sys.exit(f"{file.name} is empty")


def _checked(case: dict[str, Any]) -> dict[str, Any]:
    if not case.get("text") or not case.get("expect"):
        raise ValueError("a case needs `text` and `expect`")
    expected = _listed(case["expect"])
    for each in expected:
        if each.get("do") not in _FIELDS:
            raise ValueError(f"`do` must be one of {', '.join(_FIELDS)}")
        if missing := [name for name in _FIELDS[each["do"]] if name not in each]:
            raise ValueError(f"`{each['do']}` needs `{missing[0]}`")
    return case | {"expect": expected, "before": _listed(case.get("before", []))}


def judge(expected: list[Expected], outcome: Outcome) -> str:
    before, after = outcome.before, outcome.after
    changed = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
    if expected[0]["do"] == "nothing":
        return "chatter_changed" if changed else "chatter_ignored"
    explained = [_changes_for(each, outcome, changed) for each in expected]
    if changed - {key for keys in explained for key in keys or ()}:
        return "wrong"
    if None not in explained:
        return "right"
    says_more = any(not line.startswith("✓") for line in outcome.answer.splitlines())
    return "asked" if says_more else "wrong"


def _changes_for(expected: Expected, outcome: Outcome, changed: set[Key]) -> set[Key] | None:
    """The changes that fulfil the expectation, or None if it was not fulfilled."""
    do, before, after = expected["do"], outcome.before, outcome.after
    items = _listed(expected.get("items", []))
    if do in ("ask", "list", "find", "send", "help"):
        is_met = {
            "ask": bool(outcome.answer) and "✓" not in outcome.answer,
            "list": _holds(outcome.answer, expected),
            "help": "/find" in outcome.answer,
        }.get(do, set(items) <= set(outcome.items))
        return set() if is_met else None
    if do == "undo":
        # A new reminder or todo that is taken back stays in its table, as cancelled.
        withdrawn = {
            key for key in after.keys() - outcome.earlier.keys() if after[key].get("state") == "cancelled"
        }
        kept = {key: stored for key, stored in after.items() if key not in withdrawn}
        return changed if changed and kept == outcome.earlier else None
    if do in ("remind", "todo", "remember"):
        kind = {"remind": "reminder", "remember": "memory"}.get(do, do)
        new = [key for key in changed - before.keys() if key[0] == kind and _fits(after[key], expected)]
        replaced = {key for key in changed - after.keys() if do == "remember" and "放" in before[key]["text"]}
        return {new[0], *replaced} if new else None
    if do == "forget":
        gone = {key for key in changed - after.keys() if _holds(before[key]["text"], expected)}
        return gone or None
    if do == "snooze":
        key = ("reminder", expected["id"])
        return {key} if key in changed and _is_at(after[key], expected) else None
    return _set_fields(expected, items, before, after)


def _set_fields(expected: Expected, items: list[int], before: State, after: State) -> set[Key] | None:
    kind, field, value = {
        "cancel": ("reminder", "state", "cancelled"),
        "finish": ("reminder", "state", "done"),
        "todo_done": ("todo", "state", "done"),
        "todo_drop": ("todo", "state", "cancelled"),
        "move": ("item", "category", expected.get("to")),
        "retitle": ("item", "text", expected.get("to")),
        "delete": ("item", "deleted", True),
    }[expected["do"]]
    keys: set[Key] = {(kind, number) for number in items or [expected["id"]]}
    return keys if all(key in before and after[key] == {**after[key], field: value} for key in keys) else None


def _fits(stored: Mapping[str, Any], expected: Expected) -> bool:
    repeats_alike = stored.get("repeats", False) == expected.get("repeats", False)
    return _holds(stored["text"], expected) and _is_at(stored, expected) and repeats_alike


def _is_at(stored: Mapping[str, Any], expected: Expected) -> bool:
    return str(stored.get("at", "")).startswith(expected.get("at", "").replace("T", " ")[:16])


def _holds(text: str, expected: Expected) -> bool:
    return all(word.casefold() in text.casefold() for word in _listed(expected.get("has", [])))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
