"""Setting a reminder. Answering, changing and cancelling one are in `reminder_changes`."""

import re
from dataclasses import replace

from kairos.plain import intent, times
from kairos.plain.families import reminder_changes
from kairos.plain.request import Family, PlainRequest, Situation, ask
from kairos.text.sentence import Sentence
from kairos.when import future

_ME = "我(?![们的]|(?:妈妈?|爸爸?|老[婆公]|[哥姐弟妹儿女])(?!.{0,3}生日|妈|爸))"
_VERB = re.compile(
    f"(?P<plain>提醒(?:一?下)?{_ME}|提醒一?下(?!我?{intent.PERSON}|你)|提醒$|^提醒(?=[每今明后下周0-9]))"
    f"|(?:叫醒|喊醒|叫|喊|催催?|通知|戳)(?:一?下)?{_ME}|把我叫[醒起]|(?:告诉我|跟我说一?[声下]?)"
    "(?=该|要|去|记得)|[跟和]我说一声$"
)
_TO_KAIROS = re.compile(
    "(?:请你?|麻烦你?|能不能|可不可以|可以|能|[帮给]我|帮忙|记得|记着点?|记住|别忘[了记]|不要忘[了记]|你"
    "|到时候?"
    "|到点了?|一定|务必|千万|准时){1,6}$"
)
_ADVERBS = re.compile("(?:要|再|就|都|也|先|那个|啊|呢|吧|哈|好了|然后){1,6}$")
_NOT_ASKING = re.compile(
    f"(?:{intent.PERSON}|说|会|[没不别]有?|不[用要必]|无需|谢谢|感谢|多谢|多亏|幸好|还好|[又老总]是?|一直"
    "|居然|竟然|让|想|该|已经|在)$"
)
_LOOKS_BACK = (
    "昨|前天|上个?(?:周|月|星期|礼拜)|刚才|刚刚|上次|上回|以前|从前|小时候|^我?那天|当时|本来|原来|怎么|为什么"
    "|为啥|咋|如何|是不是|有没有"
)
_REMARKS_ON_IT = (
    "^(?:一[下声次])?(?:[了过](?![去来马生年节期])|的(?![士确])|什么|啥|干[嘛啥]|有什么|也没)|的(?:是|人)"
    "|烦|受不了|无语|真是|[累气吵]死|来着|这个功能|的[这那][个条](?:[改取删不]|提醒)|你叫什么|^.{0,8}"
    "(?:真|太)[好棒贴]"
)
_VAGUE = (
    "(?:[前后时]|的时候|[上下]班|放学|到家|回家|到公司|出门|起床|[待等过一]会儿?|等一?下|晚点|稍后|回头"
    "|提前|早点|有空)$"
)
_ALARM = "(?:提醒(?!我)|闹钟|闹铃)"
_SET = "(?:设置|设定|添加|创建|新建|[设定订加建]|[上来弄搞调](?=一?个))(?:一下)?一?个?"


def set_reminder(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    verb = _VERB.search(sentence.words)
    if not verb or not _is_said_to_kairos(sentence, verb):
        return []
    head, tail = sentence.part(0, verb.start()), sentence.part(verb.end())
    if situation.ringing and head.has("再$") and tail.match("(?:一[下声次遍]|下)?"):
        return []  # a snooze, with its reason in front
    if head.has(intent.CONDITION):
        return ask("我只会按时间提醒，看不了条件。请说个时间，比如：明早7点提醒我带伞", "reminder")
    has_subject = not tail.match("(?:一[下声次遍]|下)?") and not tail.has("为止")
    is_whole = has_subject and times.names_time(sentence) and not head.has("提前|提早|再$")
    return [_remind(sentence.typed, is_whole)]


def set_alarm(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    if match := sentence.match("(?:别|不要)让我忘[了记](?P<what>.+)"):
        return [_remind(match["what"].typed, True)]
    if match := sentence.match("(?:倒计时|计时|定时)(?P<length>.+)"):
        return (
            [_remind(f"{match['length'].typed}后叫我", True)] if times.is_only_time(match["length"]) else []
        )
    if sentence.has(
        f"{intent.QUESTION_WORD}|{_LOOKS_BACK}|[了过]一?个?.*{_ALARM}|{_ALARM}(?:了|没|不|真|太|好[难麻])"
    ):
        return []
    match = sentence.match(
        f"{_SET}(?P<when>.*?)的?(?P<noun>{_ALARM})[啊哈吧]?(?P<what>.*)",
        f"(?P<when>.+?)(?:你|帮我|给我|麻烦|记得|请)*{_SET}(?P<noun>{_ALARM})[啊哈吧]?(?P<what>.*)",
        f"(?P<noun>{_ALARM})(?:[定设调][在到成为]|时间是?)(?P<when>.+)",
        "(?P<noun>闹钟)(?P<when>.+点.{0,4})",
        f"(?P<when>.+?)的(?P<noun>{_ALARM})(?:你|帮我|给我|麻烦)+{_SET}(?:上|好)?",
    )
    if not match:
        return []
    when, what = match["when"], match["what"]
    if when.has("[没不才]|就响|了$"):
        return []  # 闹钟七点没响
    if when.words and not times.names_time(when) and not sentence.has(f"^{_SET}"):
        return []
    if when.has(f"(?:我|{intent.PERSON}|[要得没不别]|[都会]|忘了?)$") or when.has(f"^我?{intent.PERSON}"):
        return []
    if match["noun"].words != "提醒" and not what.words and times.is_only_time(when):
        return [_remind(f"{when.typed} 闹钟", True)]
    return [_remind(f"{when.typed} {what.typed}".strip(), bool(what.words))]


def supply_time(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    """明天九点, after 提醒我交房租 was answered with a question."""
    if not situation.previous or not times.is_only_time(sentence):
        return []
    earlier = Sentence.of(situation.previous).trimmed()
    if times.names_time(earlier) or not earlier.has("^提醒") or not set_reminder(earlier, situation):
        return []
    return [_remind(sentence.typed + earlier.typed, True)]


def with_shared_day(requests: list[PlainRequest]) -> list[PlainRequest]:
    """In 明天9点提醒我开会，下午3点提醒我取件 both are tomorrow. An evening may as well be tonight."""
    result, day = [], ""
    for request in requests:
        sentence = Sentence.of(request.text)
        if request.command == "remind" and day and future.is_time_of_day(request.text):
            if sentence.has("^[晚夜]") and day != "今天":
                return ask(
                    f"“{request.text[:20]}”是今天还是{day}？都还没有设，请带上日子再说一次。", "reminder"
                )
            request = replace(request, text=day + request.text)
        elif request.command == "remind":
            day = times.day_named(sentence)
        result.append(request)
    return result


def _remind(text: str, is_whole: bool) -> PlainRequest:
    return PlainRequest("remind", text, "reminder", takes_more=True, stands_alone=is_whole)


def _is_said_to_kairos(sentence: Sentence, verb: re.Match[str]) -> bool:
    """In 我妈八点叫我起床 somebody else does the reminding. It shows in what stands before the verb."""
    head, tail = sentence.part(0, verb.start()), sentence.part(verb.end())
    start = max(each for each in sentence.clause_starts() if each <= verb.start())
    if start == verb.start() and start:
        start = max(each for each in head.clause_starts() if each < start)
    clause = head.part(start).without_opening()
    if clause.has(_LOOKS_BACK) or tail.has(_REMARKS_ON_IT) or head.part(0, start).has(intent.REPORTING):
        return False
    subject, is_addressed = _subject_of(clause)
    is_apart = verb.start() in sentence.pauses() and len(subject.words) > 3 and times.names_time(clause)
    if _NOT_ASKING.search(subject.words) and not (is_apart or subject.has("[开个有例晚周的]会$")):
        return False
    if is_addressed:
        # 请叫我船长 gives a name.
        if not (verb["plain"] or times.names_time(sentence) or tail.has("起床|为止|一[下声]|^[去该]")):
            return False
        return not subject.has(f"{intent.PERSON}(?:说|让|叫)") or times.names_time(subject)
    if not verb["plain"]:
        is_about_others = head.part(0, start).has(intent.PERSON) and not tail.match("起床|一[下声]|")
        is_a_complaint = clause.has("^天天$") or tail.has("(?<!该..)(?<!该.)了$")
        has_time = (
            times.names_time(head) or tail.has("为止") or (tail.has("^起床") and times.names_time(tail))
        )
        is_event = times.names_time(subject) and (clause.has("提前") or tail.match("一[下声]"))
        return has_time and not (is_about_others or is_a_complaint) and bool(not subject.words or is_event)
    if not subject.words or subject.has(_VAGUE) or head.has(intent.CONDITION) or is_apart:
        return True
    # What is left is either the event (明天开会八点提醒我) or whoever reminds (今天老赵提醒我…).
    own_time = len(subject.words) < len(clause.words) and times.names_time(clause.part(len(subject.words)))
    is_event = times.names_time(subject) or subject.has("^我(?:要|得|有|想)")
    return is_event and bool(
        own_time or tail.match("(?:一[下声]|下)?") or tail.has("^一[下声]") or subject.has("有|要")
    )


def _subject_of(clause: Sentence) -> tuple[Sentence, bool]:
    """What is left before the times and courtesies, and whether one of those speaks to Kairos."""
    is_addressed, length = False, -1
    while len(clause.words) != length:
        length = len(clause.words)
        if _NOT_ASKING.search(clause.words) and clause.has("(?:不[用要必能]|谢谢?你|多亏你|感谢你)$"):
            break
        if clause.has("(?:谢谢?|感谢|多亏|幸好|亏)你$"):
            return clause.part(0, length - 1), False
        if courtesy := _TO_KAIROS.search(clause.words):
            clause, is_addressed = clause.part(0, courtesy.start()), True
        elif adverbs := _ADVERBS.search(clause.words):
            clause = clause.part(0, adverbs.start())
        else:
            clause = times.before_time(clause)
    return clause, is_addressed


FAMILY = Family(
    (*reminder_changes.READERS, set_reminder, set_alarm, supply_time),
    "提醒|闹钟|叫我",
    "明天8点提醒我开会",
    (set_reminder,),
)
