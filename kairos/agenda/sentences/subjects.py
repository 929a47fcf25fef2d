"""Tells the words that set a time from the subject's own, and asks about any that are neither."""

import re

from kairos.errors import Refusal
from kairos.text.folding import folded_in_place
from kairos.when import grammar, parts
from kairos.when.clocks import LENGTH
from kairos.when.future import PUNCTUATION
from kairos.when.numerals import COUNT, NUMERAL
from kairos.when.remainder import CLAUSE_END, CLAUSE_START, REMIND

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
_UNUSED = (
    f"(?:提前|提早|{CLAUSE_START}(?:推迟|推后|延后))(?:{LENGTH}|几|一?[点些会])[^ ,]{{0,2}}"
    f"(?=$|[ ,]|{REMIND})"
    f"|(?:提前|提早){REMIND}|(?:再|也|还要|又|多){REMIND}|(?:^|{REMIND}我?)(?:{COUNT}|几)[次遍]|每隔|每{LENGTH}(?:一次|{REMIND})"
    f"|{CLAUSE_START}(?:连续|持续|连着|[一总]?共|重复)(?:{COUNT}|几|好几)个?(?:[天周次遍月]|星期|礼拜|工作日)"
    f"|(?:不用|不要|不必|别|不)再?{REMIND}|[催叫]到.{{0,12}}为止|{CLAUSE_START}(?:顺延|[单双]周|[单双][号日]|隔天)"
)
_UNUSED_BY_A_REPEAT = (
    "除外|为止|直到|截[止至]|期间|顺延|跳过|[寒暑]假|[节放]假|学期|[单双]周|大小周"
    f"|{CLAUSE_START}(?:除了|不含|不包括|从.{{1,10}}(?:开始|起)|到.{{1,10}}(?:结束|停)|{COUNT}[次遍](?:$|,))"
    f"|(?:连续|持续|坚持|接下来|为期)的?.?(?:{COUNT}|几|好几|半)个?(?:[天周月年]|星期|礼拜|工作日)"
    "|^(?:这|未来|最近|今后).{1,3}[天周月]|(?:这|最近)(?:几天|段时间|阵子)|(?:不用|不要|就算了)了?(?=$|,)"
)
# A clause that is made of nothing but such words is about the schedule, whatever it means.
_UNIT = (
    "天|日|周|星期|礼拜|月|年|小时|分钟|点|次|遍|期|节|号|[早晚上中下][午上晨]|[睡饭][前后]|工作日|假|季度"
)
_AROUND_UNITS = (
    f"{NUMERAL}|[几半个多的了就只仅限要在这那上下每隔各共都再也还到从起前后内末初底单双头最第至和或是为止吧]"
    f"|开始|结束|左右|大概|以|之|{REMIND}|我"
)
_ONLY_TIME = (
    f"(?<=[,;])(?=[^,;]*?(?:{_UNIT}))(?>{_UNIT}|{_AROUND_UNITS}){{2,20}}(?=$|[,;。])|(?<=[,;])[睡饭][前后]$"
)
_BEFORE_A_FALLBACK = "[,;](?:或者?|[^,;]*(?:就|[改挪推][到成]?))$"
"""As in 交表，下雨就后天."""
_DURATION = f"(?:大概|要)?{LENGTH}(?:左右)?"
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
    """Words about the schedule that are left in the subject would be shown under a ✓ and not obeyed."""
    folded = folded_in_place(subject)
    found = re.search(_UNUSED, folded) or (re.search(_UNUSED_BY_A_REPEAT, folded) if repeats else None)
    if found:
        raise not_understood(subject, found.start())
    if times_a_day == 1 and (often := re.search(_TIMES_A_DAY, folded)) and often["count"] not in ("一", "1"):
        raise Refusal(f"“{often[0]}”分别是几点？例如：每天8点、13点和19点 吃药。")
    for clause in re.finditer(_ONLY_TIME, folded):
        if not re.fullmatch(_DURATION, clause[0]):
            raise not_understood(subject, clause.start())
    for phrase in grammar.phrases(folded):
        before, after = folded[: phrase.start], folded[phrase.end :]
        is_another = re.match(f"(?:的时候)?(?:再|也|还要|又|{REMIND}我|改[成到为])", after)
        is_a_clause = re.search("[,;](?:但是?|不过|然后|还有)?$", before) and not after.startswith("的")
        is_a_fallback = re.search(_BEFORE_A_FALLBACK, before) and re.match(f"再|{CLAUSE_END}", after)
        if is_another or is_a_fallback or (repeats and is_a_clause and not is_in_a_name(phrase, folded)):
            raise not_understood(subject, phrase.start)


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
