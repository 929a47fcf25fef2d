"""Answering a reminder that rang, and changing or cancelling one."""

import re

from kairos.plain import intent, times
from kairos.plain.naming import named, names_one_day, which
from kairos.plain.request import AgendaEntry, PlainRequest, Situation, ask
from kairos.text.sentence import Match, Sentence
from kairos.when.clocks import LENGTH

_NOUN = "(?:提醒|闹钟|闹铃)"
_REMIND = "(?:提醒|叫|喊|催)"
_CANCEL = "(?:取消|删除|删|关闭|关|去掉|停止|停|撤销|撤|清空|清除)(?:一?下|[掉了]{0,2})"
_STOP = "(?:不用|不要|不必|不需要|别|甭)再?"
_DONE = (
    "(?:已经?|都|刚刚?|我|早就){0,3}(?:(?:[做办弄搞干]|处理)(?:完|好|定|妥|过)?[了啦]|搞定|完成[了啦]?"
    "|完事儿?[了啦]?|done|ok了|好[了啦])"
)
_A_WHILE = "(?:[等过待]?一?会儿?|等一?下|稍后|晚一?[点些]儿?|回头)"
_LATER = "(?:推迟|推后|延后|延迟|往后[推挪延]|顺延)"
_NOT_A_NAME = (
    f"^我?(?:已经|刚[把才]?把|{intent.PERSON}(?:把|已经|说))|{intent.QUESTION_WORD}|"
    "(?:[别不没被]|不[要用]|已经)$|^(?:别|不要|不用)"
)


def finish(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    if sentence.match(f"(?:这个|这件事)?{_DONE}"):
        if situation.ringing:
            return [_finish(situation.ringing)]
        # After the receipt for putting it off, 好了 may only mean "fine".
        if (put_off := situation.put_off) and not sentence.match("好[了啦]|ok了"):
            return [_finish(put_off)]
    match = sentence.match(
        f"完成{_NOUN}(?P<name>.+)", f"{_NOUN}(?P<name>.+?){_DONE}", f"(?P<name>.+?){_NOUN}{_DONE}"
    )
    if not match:
        return []
    found = named(match["name"], "reminder", situation)
    return [_finish(found[0])] if len(found) == 1 else []


def snooze(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    again = f"(?:你|帮我|麻烦)?(?P<again>再)?(?:来)?{_REMIND}(?:一?下)?我?(?:一[下次遍声]|下)?(?P<name>.*)"
    answer = "(?:知道了|好|行|收到|(?:我|现在|正)*(?:在忙|忙着呢|在开会|在开车|没空|不方便))?"
    if made_exact := sentence.match(f"{_A_WHILE}[吧啊]?(?P<rest>过?(?:{LENGTH}).*)"):
        sentence = made_exact["rest"]
    match = sentence.match(
        f"{answer}[再先]?{_LATER}(?:一下|个)?(?P<when>.*)",
        f"{answer}(?:让我)?(?:再睡|再?等|再过|再?给我)(?P<when>.+?)(?:再?{_REMIND}我?(?:一[下次])?)?",
        f"{answer}(?P<when>.+?)(?:再说|再来|再响)(?:吧?我?(?:在忙|没空))?",
        f"{answer}(?P<when>.+?){again}",
    )
    if not match and situation.ringing:
        match = sentence.match(
            "(?P<when>.+(?:后|分钟|小时))", f"(?P<when>.+?)再[{re.escape(situation.ringing.text[:1])}做弄办]"
        )
    if not match:
        return []
    when, name = match["when"], match["name"]
    is_vague = bool(when.match(f"{_A_WHILE}|"))
    if not (is_vague or times.is_only_time(when)):
        return []
    rung = [each for each in situation.agenda if each.has_rung]
    is_explicit = sentence.has(_LATER) or bool(match["again"].words and not name.words)
    if name.words:
        rung = [each for each in named(name, "reminder", situation) if each in rung and match["again"].words]
    elif situation.entry and (situation.ringing or is_explicit) and situation.entry.kind == "reminder":
        rung = [situation.entry]
    elif not is_explicit:
        return []
    if len(rung) != 1:
        return ask("要推迟哪个提醒？比如：把吃药的提醒推迟半小时", "reminder") if is_explicit else []
    return [_snooze(rung[0], "" if is_vague else when.typed)]


def change(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    how = (
        "的?(?:时间)?(?:帮我|给我)?(?:[改换调]一?下(?:时间)?)?"
        "(?:(?:改|换|挪|调整?)一?下?[到成为至](?P<new>.+?)|"
        f"(?P<shift>(?:{_LATER}|提前|提早).+?))(?:{_REMIND}我?)?"
    )
    match = sentence.match(
        f"把?{_NOUN}(?P<name>#?[0-9]+号?){how}",
        f"[把将]?(?P<name>.*?){_NOUN}{how}",
        f"(?P<shift>{_LATER})(?P<name>.+?){_NOUN}",
    )
    if match:
        found = named(match["name"], "reminder", situation)
    elif match := sentence.match(
        f"(?:不对|错了)?(?:还是|把)?(?P<name>.*?){how}", "(?:不对|错了|说错了)(?:应该)?是(?P<new>.+)"
    ):
        # With no word for it, 开会改到三点 may be news.
        is_clear = sentence.has("^把|^提醒我.+的[这那][个条]|的时间[改换调]") or (
            match["name"].match("|它|[这那]个") and situation.topic == "reminder"
        )
        found = named(match["name"], "reminder", situation) if is_clear else []
        if len(found) != 1 or not times.names_time(sentence.part(len(match["name"].words))):
            return []
        if match["name"].match("它|[这那]个|[#0-9号]+") and situation.topic != "reminder":
            return []
    else:
        return []
    if match["name"].has(_NOT_A_NAME) or sentence.has("(?<!好)了$"):
        return []
    if match["shift"].has(f"{_REMIND}我(?!一?[下声]$)."):
        return []  # 提前两天提醒我1月20号过生日 is a new one.
    if len(found) != 1:
        return which(found, "reminder", "把{}号提醒改到9点")
    entry, shift = found[0], match["shift"]
    if later := shift.match(f"{_LATER}(?P<when>.*)"):
        return [_snooze(entry, later["when"].typed)]
    if entry.repeats and names_one_day(match["name"]):
        return _only_once(entry)
    new = match["new"].typed or re.sub("^提[前早]到", "", shift.typed)
    return [PlainRequest("change", f"#{entry.id} {new}", "reminder")]


def cancel(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    if sentence.match(f"(?:好了|行了|知道了){{0,3}}你?{_STOP}{_REMIND}我?[了啦]"):
        return _silence(situation, is_nagged="催" in sentence.words)
    if (
        situation.topic == "reminder"
        and situation.entry
        and sentence.match(
            f"(?:算了)?把?(?:刚才|刚刚)?(?:它|[这那][个条])?{_CANCEL}",
            f"{_CANCEL}(?:它|[这那][个条])",
            "算了不[用要]了",
        )
    ):
        return [_cancel([situation.entry])]
    match = sentence.match(
        f"{_CANCEL}{_NOUN}(?P<name>.+)",
        f"{_CANCEL}(?P<name>.*?){_NOUN}",
        f"[把将]?{_NOUN}(?P<name>#?[0-9]+号?|我.+?)(?:给我?|帮我)?{_CANCEL}",
        (
            f"[把将]?(?P<name>.*?){_NOUN}(?P<all>都|全部?|全都)?(?:给我?|帮我|可以|就|也|先)*"
            f"(?:{_CANCEL}|不要了|不用了|不需要了)"
            "(?:吧?我?不.{1,2}了)?"
        ),
        f"我?不(?:想要|需要)(?P<name>.+?){_NOUN}了",
        f"(?:以后|今后)?(?P<day>.*?)你?就?{_STOP}{_REMIND}我?(?P<name>.*?)了?",
    )
    match = match or _cancelling_by_name(sentence, situation)
    if not match or match["name"].has(_NOT_A_NAME):
        return []
    name, day = match["name"], match["day"]
    if day.words and name.words and not times.is_only_time(day):
        return []
    if name.match("我?的?(?:所有|全部)的?") or (match["all"].words and name.match("|我的")):
        every = [each for each in situation.agenda if each.kind == "reminder"]
        return [_cancel(every)] if every else which([], "reminder", "")
    found = named(name if name.words else day, "reminder", situation)
    if day.words and name.words:
        found = [each for each in found if each.repeats or each in named(day, "reminder", situation)]
    if not found and sentence.has(f"{_STOP}{_REMIND}") and not sentence.has("提醒.*了$"):
        return []
    if len(found) != 1:
        return which(found, "reminder", "取消{}号提醒")
    if found[0].repeats and (names_one_day(name) or names_one_day(day)) and not name.match("#?[0-9]+号?"):
        return _only_once(found[0])
    return [_cancel(found)]


def _cancelling_by_name(sentence: Sentence, situation: Situation) -> Match | None:
    """把取快递那条取消掉 does not say 提醒, so it counts only if that name is a reminder's and no todo's."""
    match = sentence.match("把?(?P<name>.{2,}?)的?[这那][个条](?:给我?|帮我)?取消掉?")
    if not match or named(match["name"], "todo", situation):
        return None
    return match if named(match["name"], "reminder", situation) else None


def _silence(situation: Situation, *, is_nagged: bool) -> list[PlainRequest]:
    """`/cancel` alone knows what is nagging, and leaves a repeat its later days."""
    if situation.entry and situation.entry.kind == "reminder" and not situation.ringing:
        return [_cancel([situation.entry])]
    if situation.ringing or (is_nagged and situation.agenda):
        return [PlainRequest("cancel", change="reminder", stands_alone=False)]
    return ask("不要哪个提醒了？比如：取消吃药的提醒")


def _only_once(entry: AgendaEntry) -> list[PlainRequest]:
    return ask(
        f"#{entry.id} 是重复的，所以没有动。只挪这一次，说“把{entry.id}号提醒推迟到…”；"
        f"以后都不要，说“取消{entry.id}号提醒”。",
        "reminder",
    )


def _finish(entry: AgendaEntry) -> PlainRequest:
    return PlainRequest("remind", f"done {entry.id}", "reminder")


def _snooze(entry: AgendaEntry, when: str) -> PlainRequest:
    return PlainRequest("snooze", f"#{entry.id} {when}", "reminder", stands_alone=False)


def _cancel(entries: list[AgendaEntry]) -> PlainRequest:
    return PlainRequest("cancel", " ".join(f"#{each.id}" for each in entries), "reminder")


READERS = (finish, snooze, cancel, change)
