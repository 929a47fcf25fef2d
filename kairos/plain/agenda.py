"""From words about reminders, todos and the day ahead to their requests."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kairos.agenda import Reminder, Todo, actions
from kairos.agenda.reminders import is_put_off
from kairos.agenda.sentences.deadlines import days_named
from kairos.errors import Refusal
from kairos.lookup import actions as lookup
from kairos.plain import entries
from kairos.plain.anchors import anchored
from kairos.plain.entries import AgendaItem, described, the_one
from kairos.plain.parse import Parse, Step
from kairos.plain.reminder_words import day_in, one_for_each, sentence_of, with_time, with_two_subjects
from kairos.plain.scene import Scene
from kairos.plain.tokens import CLOCK, TIMES
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.text.terms import squeezed
from kairos.tools.registry import Request
from kairos.when import future, grammar
from kairos.when.numerals import number

_SAYS_DONE = regex(
    "[做办弄搞干][完好定妥过]|完成|完事|处理|done|ok|妥|[划勾][掉了]|打个?勾|^好[了啦]|标[记为]"
)
_SAME_TIME = regex("^(?:当|那|同一)天|的?(?:同一|同样的?|那个|老)(?:时间|点儿?)$")
_PARTICLES = regex("[我已经刚才早就都也把完好过掉到回来了啦和嗯的]|ok")


def remind(parse: Parse, scene: Scene) -> Step | None:
    """The words that only ask are dropped. All others go to the one reader of a time and its subject."""
    if not parse["text"] and "闹" not in parse.text and (step := _completing(parse, scene)):
        return step
    if parse["other"] and not (parse["text"] or parse["when"]):
        return None
    labels = []
    for label, start, end in parse.runs():
        times = [each.symbol in TIMES for each in parse.tokens[start:end]]
        is_unknown = any(start <= at < end for at in parse.unknown)
        is_unknown = is_unknown or (not label and "开始" in parse.typed(start, end))
        is_text = (label == "why" and (any(times) or not re.search("忘|记", parse.typed(start, end)))) or (
            not label and is_unknown
        )
        labels += ["text" if is_text or (is_time and not label) else label for is_time in times]
    labels, may_be_one = with_two_subjects(parse, labels)
    texts, day, parse = [], scene.day, replace(parse, labels=labels)
    for part in one_for_each(parse):
        if day and future.is_time_of_day(text := sentence_of(part)):
            if text[0] in "晚夜" and day != "今天" and not may_be_one:
                raise Refusal(f"“{text[:20]}”是今天还是{day}？都还没有设，请带上日子再说一次。")
            texts.append(day + text)
        else:
            texts.append(anchored(sentence_of(part), scene))
        day = day_in(texts[-1])
    shown = (re.sub("[ ，]*提醒我[ ，]*", " ", each).strip() for each in texts)
    question = f"要设提醒“{'”和“'.join(shown)}”吗？"
    is_for_another = bool(re.search("(?:提醒|[叫喊催])[他她]", parse.text)) and "提醒我" not in parse.text
    slots = [(label, parse.typed(start, end)) for label, start, end in parse.runs() if label][:4]
    # 我妈天天催我写作业 says who does the reminding.
    has_a_subject = (
        [each for each, _ in slots if each != "when"] == ["text", "cue", "text"]
        and slots[0][0] == "text"
        and re.fullmatch("[^了，, ]{1,4}", slots[0][1])
    )
    requests = [actions.set_reminder(text=each, when="") for each in texts]
    has_a_subject = has_a_subject or (
        not parse["cue"] and re.match("我[^要想得该需打准]|[他她]", parse["text"])
    )
    is_doubtful = may_be_one or is_for_another or bool(has_a_subject)
    lacks_time = (
        "提醒我" in texts[0]
        and not re.search("[催到直]", texts[0])
        and not any(grammar.phrases(fold(texts[0])))
    )
    return Step(
        requests,
        question,
        is_doubtful=is_doubtful,
        uses_all=True,
        needs_no_yes=(lacks_time and not has_a_subject) or texts[0].startswith("催到"),
    )


def time_alone(parse: Parse, scene: Scene) -> Step | None:
    """The answer to 什么时候, or a second thought about the reminder in view."""
    if step := _completing(parse, scene):
        return step
    step = reschedule(parse, scene)
    return step and replace(step, is_doubtful=step.is_doubtful or parse.text == parse["when"])


def _completing(parse: Parse, scene: Scene) -> Step | None:
    """A time for the request that lacked one, or for the reminder that has just rung."""
    if not (when := parse["when"]) or parse["thing"]:
        return None
    if scene.last and scene.was_refused and scene.last.action.changes in ("reminder", "todo"):
        arguments = scene.last.arguments
        name = next((each for each in ("either", "when", "text") if arguments.get(each)), "when")
        given = {**arguments, name: with_time(arguments.get(name, ""), when).strip()}
        return Step([Request(scene.last.action, given)], is_grounded=True)
    return snooze(parse, scene) if scene.entry and scene.is_fresh else None


def reschedule(parse: Parse, scene: Scene) -> Step | None:
    if scene.was_refused and (step := _completing(parse, scene)):
        return step
    entry, is_guess = _meant(parse, scene)
    if (
        not entry
        or not (when := _new_time(parse))
        or (re.search("再(提醒|叫)", parse.text) and not _has_rung(entry))
    ):
        return None
    edit = actions.edit_todo if isinstance(entry, Todo) else actions.edit_reminder
    if isinstance(entry, Reminder) and entry.repeat and _one_day_in(parse["thing"], scene):
        raise Refusal(f"#{entry.id} 是重复的，所以没有动。只挪这一次，说“把{entry.id}号提醒推迟到…”。")
    question = f"要把{described(entry, scene)} 改到“{when}”吗？"
    return Step([edit(id=entry.id, when=when)], question, not is_guess, is_guess)


def _new_time(parse: Parse) -> str:
    """Of several times that stand apart, the one after the verb. The others belong to a reason."""
    runs = [
        (start, end)
        for label, start, end in parse.runs()
        if label == "when"
        and any(each.symbol in TIMES or each.symbol in "N早晚天周" for each in parse.tokens[start:end])
    ]
    for at, (start, end) in enumerate(runs):  # 12点去拿
        last = max((each for each in range(start, end) if parse.tokens[each].symbol in TIMES), default=start)
        if parse.tokens[last].symbol == CLOCK and not re.search("[前后左多每到]", parse.typed(last + 1, end)):
            runs[at] = start, last + 1 if end - last < 4 else end
    times = [_SAME_TIME.sub("", parse.typed(*each).strip(" ，,。")) for each in runs]
    verbs = [
        at
        for at, (start, _) in enumerate(runs)
        if re.search("[改换挪推延调成到是就]", parse.typed(max(start - 2, 0), start))
    ]
    named = [each for each in (times[at] for at in verbs) if each] or times[:1] or [""]
    # 改成周六，还是七点 names one time.
    return with_time(named[0], named[1]) if named[1:] and not re.search("不是", parse.text) else named[-1]


def snooze(parse: Parse, scene: Scene) -> Step | None:
    when, name, (entry, is_guess) = _new_time(parse), parse["thing"], _meant(parse, scene)
    if re.match("再?(?:提[前早]|往前|早[^上晨])", when) or (
        not when and {*TIMES} & {each.symbol for each in parse.tokens}
    ):
        return None
    if not (when or re.search("[等会晚迟稍再待忙延缓后空]|回头", parse.text)):
        return None
    rung = [each for each in scene.entries if _has_rung(each)]
    if not (entry or name) and len(rung) == 1:
        entry = rung[0]
    # 一小时后再提醒我交房租 puts off only what has rung.
    if not entry or (((name and "再" in parse.text) or not (when or name)) and entry not in rung):
        if name or "再" in parse.text or len(parse.tokens) > 6:
            return None
        raise Refusal("要推迟哪个提醒？比如：把吃药的提醒推迟半小时")
    if isinstance(entry, Todo):
        request = actions.edit_todo(id=entry.id, when=f"推迟{when}" if future.length_of(when) else when)
    else:
        request = actions.snooze(id=entry.id, when=when)
    return Step(
        [request], f"要把{described(entry, scene)} 推迟（{when or '10分钟'}）吗？", not is_guess, is_guess
    )


def skip(parse: Parse, scene: Scene) -> Step | None:
    day, name = _one_day_in([*parse.each("when"), ""][0], scene), parse["thing"]
    if parse["when"] and not day:
        return None
    found, fit = entries.meant(name or "提醒" * bool(day and not scene.entry), parse.text, scene)
    if not name and fit == 1 and day:
        found = scene.entries
    days = days_named(day, scene.agenda.wording.now())
    found = [
        each
        for each in found
        if isinstance(each, Reminder) and (not days or entries.rings_within(each, days, scene))
    ]
    if not found or (len(found) > 1 and not (name or day)):
        return None
    if len(found) > 1 and not name:  # 不去了 is about what is weekly, rather than about the daily pills
        found = (
            [each for each in found if each == scene.entry]
            or [e for e in found if not _is_daily(e, scene)]
            or found
        )
    return cancelling([the_one(name, found, scene)], day, scene, fit)


def cancelling(found: Sequence[AgendaItem], day: str, scene: Scene, fit: float = 1) -> Step:
    """A repeat that is named by one day loses only that day."""
    requests, lines = [], []
    for entry in found:
        is_once = isinstance(entry, Reminder) and entry.repeat and (day := _one_day_in(day, scene))
        drop = actions.delete_todos if isinstance(entry, Todo) else actions.cancel_reminders
        requests.append(actions.skip(id=entry.id, day=day) if is_once else drop(ids=[entry.id]))
        lines.append(f"{f'跳过{day}的' if is_once else '取消'}{described(entry, scene)}")
    return Step(requests, "要" + "\n".join(lines) + " 吗？", True, fit < 1)


def silence(parse: Parse, scene: Scene) -> Step | None:
    if scene.entry and not _has_rung(scene.entry):
        return cancelling([scene.entry], "", scene)
    if scene.entry or any(_has_rung(e) or (isinstance(e, Reminder) and e.nag_every) for e in scene.entries):
        return Step([actions.cancel_reminders(ids=[])], "不再提醒刚才那件事了吗？", True)
    raise Refusal("不要哪个提醒了？比如：取消吃药的提醒")


def done(parse: Parse, scene: Scene) -> Step | None:
    """猫粮买好了 finishes 买猫粮, and 猫粮吃完了 does not. Only a verb such as 搞定 fits any entry."""
    names, words = parse.each("thing"), squeezed(parse.text)
    if re.search("还[没差]|没[^，, ]*呢|别|不要|快.{0,2}[完好]|[完好]了?再", words):
        if entries.meant("", parse.text, scene)[0]:
            raise Refusal("好，还留着。")
        return None
    if re.match("我?[该要得]", words):
        return None
    is_explicit = bool(_SAYS_DONE.search(words))
    own = [each for each in scene.entries if isinstance(each, Todo) or _has_rung(each) or is_put_off(each)]
    verbs = set(
        _PARTICLES.sub("", squeezed("".join(parse.typed(a, b) for slot, a, b in parse.runs() if not slot)))
    )
    chosen = []
    for name in names or [""]:
        found, fit = entries.meant(name, name if names[1:] else parse.text, scene)
        found = [each for each in found if name or each in own or fit < 1]
        if not name and not found:
            found = [each for each in own if not isinstance(each, Todo) and (verbs or is_explicit)]
        found = [each for each in found if is_explicit or verbs & set(each.text)] or found[
            : bool(name) or fit < 1 or scene.is_fresh
        ]
        if not found:
            if entries.NOUN.search(fold(name)):
                the_one(name, found, scene)
            return None
        chosen.append(the_one(name, [each for each in found if each in own] or found, scene))
    # After the receipt for putting it off, 好了 may only mean "fine".
    if not names and words in ("好了", "好啦", "ok了") and not scene.is_fresh:
        return None
    is_clear = all((is_explicit or verbs & set(e.text)) and (e in own or not _repeats(e)) for e in chosen)
    if (
        "也" in parse.text
        and parse["why"]
        and (also := entries.meant("", parse["why"], replace(scene, topic=""))[0])
    ):
        chosen, is_clear = list(dict.fromkeys([*chosen, *also])), False  # 周报写完了，猫粮也买了
    requests = [
        (actions.finish_todos if isinstance(e, Todo) else actions.finish_reminders)(ids=[e.id])
        for e in chosen
    ]
    question = "、".join(described(each, scene) for each in chosen) + " 做完了吗？"
    return Step(requests, question, is_grounded=is_clear, is_doubtful=not is_clear)


def add_todo(parse: Parse, scene: Scene) -> Step | None:
    if not (text := "，".join(parse.each("text"))):
        raise Refusal("待办写什么？比如：加个待办 买猫粮")
    texts = [text]
    if count := re.search(
        "([两二三四五六七八九2-9几])[个条项件]", parse.typed(0, parse.labels.index("text"))
    ):
        lists = (
            re.split(each, parse["text"])
            for each in (r"\s*\(?[1-9][.、)](?!\d)", "[；;]", "[、，,；;]", "[、，,；; ]|和|还有")
        )
        cleaned = (
            [re.sub("^(?:还有|然后|另?一个是)", "", one.strip(" ，,。")) for one in each] for each in lists
        )
        fitting = (list(filter(None, each)) for each in cleaned)
        wanted = None if count[1] == "几" else number(count[1])
        texts = next((e for e in fitting if len(e) == wanted or (not wanted and e[1:])), [])
        if not texts:
            raise Refusal("分不清是哪几条，所以还没有记。请用顿号隔开，比如：加两个待办：买猫粮、交水费")
    requests, question = (
        [actions.add_todo(text=each) for each in texts],
        f"要加待办“{'”、“'.join(texts)}”吗？",
    )
    return Step(
        requests,
        question,
        is_doubtful=bool(parse.each("text")[1:] and re.search("[加添记列]", parse["text"])),
    )


def list_reminders(parse: Parse, scene: Scene) -> Step | None:
    if (day := _one_day_in(parse["day"], scene)) or entries.NOUN.search(fold(parse.text)):
        return Step([actions.show_brief() if day == "今天" else actions.list_reminders(day=day)])
    return Step([actions.list_reminders(), actions.list_todos()])


def brief(parse: Parse, scene: Scene) -> Step | None:
    return Step([actions.schedule_brief(when=parse["when"]) if parse["when"] else actions.show_brief()])


def weather(parse: Parse, scene: Scene) -> Step | None:
    if not re.search(
        "^(?!你.不).*(?:天[气色]|预报|[雨雪冷热风伞温晴阴雾霾霜穿晒暖凉潮湿度]|[啥么]天)", parse.text
    ):
        return None
    if re.search("[我你]|[这那](?![里边儿])", parse["city"]):
        return None
    asked = lookup.place_and_days(f"{parse['day']} {parse['city']}".strip(), scene.agenda.wording.now())
    return Step([lookup.weather(**asked)], is_doubtful=not re.search("[天气雨雪冷热风伞温]", parse.text))


def _meant(parse: Parse, scene: Scene) -> tuple[AgendaItem | None, bool]:
    """With whether it is a guess. None if nothing fits and no 提醒 is named, since it may be anything."""
    found, fit = entries.meant(name := parse["thing"], parse.text.replace(parse["when"], ""), scene)
    if entries.NOUN.search(fold(name)) or (found and (len(found) == 1 or len(name) > 2)):
        return the_one(name, found, scene), fit < 0.5
    return None, False


def _one_day_in(words: str, scene: Scene) -> str:
    """The day or week that the words name, if they name one that is to come."""
    day = day_in(re.sub("(?<![月0-9])[0-9]+号", "", words))  # That is a number.
    try:
        return day if day and days_named(day, scene.agenda.wording.now()) else ""
    except Refusal:
        return ""


def _has_rung(entry: AgendaItem) -> bool:
    return isinstance(entry, Reminder) and entry.unanswered


def _repeats(entry: AgendaItem) -> bool:
    return isinstance(entry, Reminder) and entry.repeat is not None


def _is_daily(entry: AgendaItem, scene: Scene) -> bool:
    repeat, zone = entry.repeat if isinstance(entry, Reminder) else None, scene.agenda.wording.zone
    return bool(
        repeat and entry.due_at and (repeat.after(entry.due_at, zone) or 9e9) - entry.due_at < 2 * 86400
    )
