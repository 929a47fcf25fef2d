"""Tells the words that set a time from the subject's own, and asks about any that are neither."""

import re

from kairos.errors import Refusal
from kairos.text.folding import folded_in_place
from kairos.text.patterns import regex
from kairos.when import grammar, parts
from kairos.when.clocks import LENGTH
from kairos.when.future import PUNCTUATION
from kairos.when.numerals import COUNT
from kairos.when.remainder import REMIND

ACTION = (
    "[要得去来回到交还买卖取拿带发给做开办提寄缴付续看打送写订约吃喝把跟和找问查抢换收接请记帮叫喊催"
    "背跑练读学洗扫拜贴包祭陪考搬退报签转出起睡关]|上[班课交传线]|下[班课单载]|完成|准备|整理|联系|参加|复[习查诊]"
    "|体检|面试|检查|处理|预约|申请|确认|锻炼|运动|[之以]?前|截止|左右"
)
_APART = f"$|[{PUNCTUATION}]"
_NAMES = (
    "今日头条|明日方舟|明日之[子星后]|明天会更好|下午茶|后天性|每日优鲜|天天[基快果向]|[早晚]间新闻|周末画报"
)

_ROUTINE = "[上下]班|放学|[上下]课|起床|起来|睡觉?|睡醒|[早午晚]?饭|吃完?[早午晚]?饭|出门|[到回]家|到公司"
_VAGUE = "[待等过]一?[会下]儿?|一会儿?|稍后|[晚早迟]一?[点些]儿?|回头|改天|有空|过[几两]天|过段时间|尽快"
_STRETCH = f"{LENGTH}|(?:好?几|两三)个?(?:[天周月年]|星期|礼拜|小时|分钟)|[这那最][近]?(?:段时间|阵子)"
_WORDS_ABOUT_TIME = regex(
    f"(?P<stretch>{_STRETCH})|(?P<count>(?:{COUNT}|几)[次遍])|(?P<season>[寒暑]假|[节放]假|学期|期间)"
    "|(?P<schedule>[当那]天(?!的)|[前头]一[天晚](?!的)|^(?:头天|[前头]一)(?= )"
    "|每隔|隔[天周]|[单双][周号日]|大小周|为止|除外|直到|顺延|跳过"
    "|(?:[^ ,]{2}时间|时区)(?=$|[ ,)])"
    f"|(?:提[前早]|再|也|还要|又|多|不用|不要|不必|别|不){REMIND}|[睡饭][前后]$|第.个月|[上中下]旬)"
)
_OWN_TIME = "(?:[约的空下有紧看排算定认段点长省]|会议|面试|具体|发车|起飞|上课|考试|营业|截止)时间$"
_SCHEDULING = "(?:提前|提早|推迟|推后|延后|每|隔|连续|连着|一连|共计?|重复|为期|坚持|接下来的?)个?$"
_TIMES_A_DAY = (
    f"(?:一天|一日|每天|每日|^)[吃喝服]?(?P<count>{COUNT})[次遍顿]|^[^ ,]{{1,4}}?[两三四2-4]次|早中?晚"
)


def is_in_a_name(phrase: grammar.Phrase, folded: str) -> bool:
    """As in 春节车票 and 3号电池. A phrase that can be a name is a time before a pause or an action."""
    if re.match(_NAMES, folded[phrase.start :]) or folded.count("《", 0, phrase.start) > folded.count(
        "》", 0, phrase.start
    ):
        return True
    can_be_a_name = phrase.is_made_of(
        parts.festival, parts.term, parts.days, parts.lunar_days, parts.year, parts.named_year, parts.month
    ) or (phrase.is_made_of(parts.numeric_date) and bool(re.fullmatch("[0-9]+[./-][0-9]+", phrase.text)))
    return can_be_a_name and not leads_to_action(phrase, folded)


def leads_to_action(phrase: grammar.Phrase, folded: str) -> bool:
    return bool(re.match(f"{_APART}|{ACTION}", folded[phrase.end :]))


def joined(*pieces: str) -> str:
    """The pieces of a subject as one, with no trace of the words that were cut from between them."""
    kept = [words for each in pieces if (words := each.strip(PUNCTUATION)) not in ("", "我")]
    return re.sub(r"(?<=[，、；]) +| *[（(] *[）)]", "", " ".join(kept))


def ask_if_vague(words: str) -> None:
    """`words` stand where the time should, right before 提醒我."""
    if words.endswith(("提前", "提早", "提前一点", "提前一会")):
        raise Refusal("提前多久？请带上再说一次。")
    if vague := re.search(
        f"(?:{_VAGUE}|{_ROUTINE})(?:[以之]?[前后]|时|的时候|路上|了)?$|[^ ,]{{1,6}}(?:[以之]?[前后]|的时候)$",
        words,
    ):
        raise Refusal(f"“{vague[0]}”是几点？请带上再说一次。")


def ask_if_routine(words: str) -> None:
    """`words` follow a day that was named with no time."""
    ending = f"(?:[以之]?[前后]|时|的时候|路上|(?=$|记得|{REMIND}))"
    if routine := re.match(f" ?(?:(?:{_ROUTINE}){ending}|[晚早迟]一?[点些]|有空|[饭睡][前后])", words):
        raise Refusal(f"“{routine[0].strip()}”是几点？请带上再说一次。")


def ask_if_unused(subject: str, *, repeats: bool, times_a_day: int = 0) -> None:
    """A word about time that stays in the subject is shown under a ✓ and not obeyed.

    So each one must plainly be the event's own, or the whole reminder is asked about.
    """
    folded = folded_in_place(subject)
    if times_a_day == 1 and (often := re.search(_TIMES_A_DAY, folded)) and often["count"] not in ("一", "1"):
        raise Refusal(f"“{often[0]}”分别是几点？例如：每天8点、13点和19点 吃药。")
    phrases = [
        each for each in grammar.phrases(folded) if not is_in_a_name(each, folded) or _dangles(each, folded)
    ]
    found = [(each.start, each.end, _sort_of(each)) for each in phrases]
    for match in _WORDS_ABOUT_TIME.finditer(folded):
        if not any(each.start <= match.start() < each.end for each in grammar.phrases(folded)):
            is_short = match["stretch"] and re.search("小时|钟|[分秒hm]", match[0])
            found.append((*match.span(), "duration" if is_short else str(match.lastgroup)))
    for start, end, sort in found:
        if not _is_the_events(sort, folded[:start], folded[start:end], folded[end:], repeats=repeats):
            raise not_understood(subject, start)


def _dangles(phrase: grammar.Phrase, folded: str) -> bool:
    """As 明年 does in `明年最后的 年检`, where the rest of its date was cut out."""
    return bool(re.match("[^ ,]{0,6}的(?:$| )", folded[phrase.end :]))


def _sort_of(phrase: grammar.Phrase) -> str:
    readers = {reader for reader, _ in phrase.steps}
    if readers & {parts.every, parts.every_length, parts.workdays}:
        return "repeat"
    return "clock" if readers & {parts.clock, parts.ahead} else "day"


def _is_the_events(sort: str, before: str, words: str, after: str, *, repeats: bool) -> bool:
    """Whether words about time describe what is to be done, as in 订周五的票, 下午3点开会 and 跑步30分钟."""
    rest_of_clause = re.split("[ ,;。()]", after)[0].rstrip("吧啊呀哈哦了")
    is_in_first_clause = not re.search("[,;。(]", before + words[:1])
    if sort == "schedule":
        return bool(re.search(_OWN_TIME, before + words))
    if re.match("的.", rest_of_clause):
        return True
    is_scheduling = re.search(_SCHEDULING, before) and not re.match("[^一提叫喊催].", rest_of_clause)
    if is_scheduling or re.match(
        f"[^的]{{0,6}}的$|(?:的时候)?(?:[再也又都]|还要|一次|{REMIND}我|改[成到为])", rest_of_clause
    ):
        return False
    if sort == "duration":
        return True
    if is_in_first_clause:
        # A repeat cannot say how long it lasts by its subject, nor a subject how often it comes.
        return bool(rest_of_clause) or not (sort == "repeat" or (repeats and sort in ("stretch", "season")))
    return sort in ("day", "season", "stretch") and bool(rest_of_clause) and not repeats


def ask_if_time_trails(text: str) -> None:
    """In a change, 开会 改到下午4点 is hardly just a new text."""
    folded = folded_in_place(text)
    for phrase in grammar.phrases(folded):
        is_apart = re.search("(?:[ ,;]|[改换挪推调延][到成为至])$", folded[: phrase.start])
        if is_apart and not is_in_a_name(phrase, folded) and not folded.startswith("的", phrase.end):
            when = text[phrase.start : phrase.end]
            raise Refusal(f"是要把时间改到“{when}”吗？请把新的时间写在最前面，内容不改就不用写。")


def not_understood(text: str, position: int) -> Refusal:
    """Names the clause at `position`."""
    clause = next(each[0] for each in re.finditer("[^，,。;；]+", text) if each.end() > position)
    return Refusal(
        f"“{clause.strip()[:30]}”拿不准该怎么算，所以还没有设。一次说一个提醒，"
        "例如：每天早上8点 吃药，到1月5号为止，周末除外。"
    )
