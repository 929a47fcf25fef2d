"""Everyday requests in plain Chinese, through the real app with no model.

    python -m scripts.bench requests [FOLDER]

FOLDER holds `requests.jsonl`. Without it, the model-written set in `scripts/bench/data/` is used.

The world
---------
Every conversation starts in the same world. It is Wednesday 2027-03-10, 14:00, in Shanghai. Kairos holds:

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
    then     Optional. true if it goes on, a minute later, from where the line above ended.
    before   Optional. Messages that the owner sent just before, which are not judged. Slash commands work:
             "/move 9 报销", "/delete 3", "/remind 明天9点 交房租", "/todo 买牛奶", "/find 发票".
    file     Optional. What a document says that the owner sent just before.
    rang     Optional. The text of a one-off reminder that rang a moment ago.

`expect` has `do`, and the fields beside it here. `has` is a word, or a list of words, that the stored text
must hold: give the few that matter. A time is written "2027-03-11 08:00", or "2027-03-11" for any hour.
An `id`, or one of `items`, is a number of the world's, or else a word from the thing's text.

    do        fields                  meaning
    nothing                           small talk, or a question that Kairos cannot answer: no change
    remark                            a passing remark: it may be kept or not, and nothing else changes
    keep      has                     a text or a fact: a new memo or a new line in the memory holds it
    ask                               a request that lacks something, such as its time: no change
    remind    at, has, repeats        a new reminder, first due `at`. `has` is optional. `repeats` is true for
                                      one that repeats, and false by default
    snooze    id, at                  that reminder is next due `at`: put off, changed, or skipped once
    cancel    id                      that reminder is cancelled
    finish    id                      that reminder is done
    todo      has, at                 a new todo. `at` is optional: its due date
    todo_done id                      that todo is done
    todo_drop id                      that todo is deleted
    list      has                     no change, and the answer holds the words: any question or listing
    find      items                   no change, and the answer lists these items, perhaps among others
    send      items                   these items are sent, or listed with their pictures
    move      items, to               these items, and no others, are now in the category `to`
    retitle   items, to               the item's title is now `to`
    note      items, has              the item's note or title now holds the words
    delete    items                   these items, and no others, are deleted
    remember  has                     as `keep`. A rule is a line in the memory, and may replace an older one
    forget    has                     the line that holds the words is gone
    undo                              the message before is taken back
    help                              no change, and the answer is the help

For example:

    {"text": "明早八点叫我起床", "expect": {"do": "remind", "at": "2027-03-11 08:00", "has": "起床"}}
    {"text": "还是七点吧", "then": true, "expect": {"do": "snooze", "id": "起床", "at": "2027-03-11 07:00"}}
    {"text": "交了", "rang": "交水费", "expect": {"do": "finish", "id": "交水费"}}
    {"text": "这张放到报销", "expect": {"do": "move", "items": [10], "to": "报销"}}
    {"text": "撤销", "before": ["/delete 3"], "expect": {"do": "undo"}}
    {"text": "我妈老催我睡觉", "expect": {"do": "remark"}}

Scores
------
What is stored is compared before and after the message. It is `right` if all that is expected happened and
nothing else changed. If Kairos asks for a yes, it gets one, and the case is `confirmed` if that makes it
right. It is `wrong` if something else changed, other than that the text was kept, or a part is left undone
in silence. Otherwise it is `missed`. A text to keep that is not stored in the end also counts as `lost`.
"""

import json
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scripts.bench._progress import track
from scripts.bench._requests_world import Chat, Key, Outcome, State, prepared_home

Expected = Mapping[str, Any]
_FIELDS = {
    **dict.fromkeys(["nothing", "remark", "ask", "undo", "help"], ()),
    **dict.fromkeys(["cancel", "finish", "todo_done", "todo_drop"], ("id",)),
    **dict.fromkeys(["todo", "list", "keep", "remember", "forget"], ("has",)),
    **dict.fromkeys(["find", "send", "delete"], ("items",)),
    **dict.fromkeys(["move", "retitle"], ("items", "to")),
    "note": ("items", "has"),
    "remind": ("at",),
    "snooze": ("id", "at"),
}
_ACTS = _FIELDS.keys() - {"nothing", "remark", "ask", "list", "find", "help"}


def run(data: Path | None) -> dict[str, Any]:
    cases = read_cases((data or Path(__file__).with_name("data")) / "requests.jsonl")
    verdicts = Counter(dict.fromkeys(["right", "confirmed", "missed", "wrong", "lost"], 0))
    with prepared_home() as home, Chat(home) as chat:
        for number, case in enumerate(track(cases, "requests"), 1):
            outcome = chat.play(case)
            verdict, answer = judge(case["expect"], outcome), outcome.answer
            if verdict == "missed" and (agreed := chat.agree(outcome, case["expect"][0]["do"] in _ACTS)):
                is_right = judge(case["expect"], agreed) == "right"
                verdict, outcome = "confirmed" if is_right else verdict, agreed
            verdicts[verdict] += 1
            kept = [each for each in case["expect"] if each["do"] in ("keep", "remember")]
            verdicts["lost"] += (is_lost := any(_added(each, outcome) is None for each in kept))
            if verdict != "right":
                print(f"{number:4} {'lost' if is_lost else verdict:10} {case['text']!r}  →  {answer!r}")
    for name, count in verdicts.items():
        print(f"{name:10} {count:4}")
    return {"messages": len(cases), **verdicts, "right_share": round(verdicts["right"] / len(cases), 4)}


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
    explained = [_changes_for(each, outcome) for each in expected]
    others = outcome.changed - {key for keys in explained for key in keys or ()}
    is_marked = "✓" in outcome.answer
    if any(key[0] != "memo" or key in outcome.before or is_marked for key in others):
        return "wrong"
    if None not in explained:
        return "missed" if others else "right"
    says_more = any(not line.startswith("✓") for line in outcome.answer.splitlines())
    return "missed" if says_more or not outcome.changed else "wrong"


def _changes_for(expected: Expected, outcome: Outcome) -> set[Key] | None:
    """The changes that fulfil the expectation, or None if it was not fulfilled."""
    do, before, after, changed = expected["do"], outcome.before, outcome.after, outcome.changed
    items = [_key(("item", "memo"), each, before) for each in _listed(expected.get("items", []))]
    if do == "remark":
        return {key for key in changed - before.keys() if key[0] == "memo"}
    if do in ("nothing", "ask", "list", "find", "send", "help"):
        is_met = {
            "ask": bool(outcome.answer) and "✓" not in outcome.answer,
            "list": _holds(outcome.answer, expected),
            "help": "帮助" in outcome.answer or "/" in outcome.answer,
        }.get(do, {number for _, number in items} <= set(outcome.items))
        return set() if is_met else None
    if do == "undo":
        return changed if changed and _standing(after) == _standing(outcome.earlier) else None
    if do in ("remind", "todo", "keep", "remember"):
        return _added(expected, outcome)
    if do == "forget":
        gone = _standing(before).keys() - _standing(after).keys()
        return {key for key in gone if _holds(before[key]["text"], expected)} or None
    if do == "note":
        is_noted = all(
            key in changed and _holds(after[key]["note"] + after[key]["text"], expected) for key in items
        )
        return set(items) if is_noted else None
    if do == "snooze":
        key = _key(("reminder", "todo"), expected["id"], before)
        return {key} if key in changed and _is_at(after[key], expected) else None
    kind, field, value = {
        "cancel": ("reminder", "state", "cancelled"),
        "finish": ("reminder", "state", "done"),
        "todo_done": ("todo", "state", "done"),
        "todo_drop": ("todo", "state", "cancelled"),
        "move": ("item", "category", expected.get("to")),
        "retitle": ("item", "title", expected.get("to")),
        "delete": ("item", "state", "cancelled"),
    }[do]
    keys = set(items or [_key((kind,), expected["id"], before)])
    return keys if all(key in before and after[key][field] == value for key in keys) else None


def _added(expected: Expected, outcome: Outcome) -> set[Key] | None:
    kinds = {"remind": ["reminder"], "todo": ["todo"]}.get(expected["do"], ["memory", "memo"])
    new = [key for key in outcome.changed & outcome.after.keys() if key[0] in kinds]
    new = [key for key in new if (key[0] == "memo" or key not in outcome.before)]
    new = [key for key in new if _fits(outcome.after[key], expected)]
    replaced = outcome.changed - outcome.after.keys() if expected["do"] == "remember" else set()
    return {new[0], *replaced} if new else None


def _key(kinds: tuple[str, ...], name: int | str, state: State) -> Key:
    """The newest thing that holds the word."""
    found = [
        key
        for kind in reversed(kinds)
        for key, stored in sorted(each for each in _standing(state).items() if each[0][0] == kind)
        if (name == key[1] if isinstance(name, int) else name in stored["text"])
    ]
    return found[-1] if found else (kinds[0], name)


def _standing(state: State) -> State:
    """What is taken back stays in its table."""
    return {key: stored for key, stored in state.items() if stored.get("state") != "cancelled"}


def _fits(stored: Mapping[str, Any], expected: Expected) -> bool:
    repeats_alike = stored.get("repeats", False) == expected.get("repeats", False)
    return _holds(stored["text"], expected) and _is_at(stored, expected) and repeats_alike


def _is_at(stored: Mapping[str, Any], expected: Expected) -> bool:
    return str(stored.get("at", "")).startswith(expected.get("at", "").replace("T", " ")[:16])


def _holds(text: str, expected: Expected) -> bool:
    return all(word.casefold() in text.casefold() for word in _listed(expected.get("has", [])))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
