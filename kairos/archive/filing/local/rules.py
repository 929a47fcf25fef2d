"""The owner's filing rules, as far as code can follow them: by an item's kind, words or look."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from kairos.archive.filing.local import categories
from kairos.archive.filing.local.known_kinds import Kind, kind_called
from kairos.archive.rule_sentences import FilingRule, is_about_filing, read_rules
from kairos.archive.search.spelling import squeeze
from kairos.archive.storage.items import Item
from kairos.reading.content import Content
from kairos.sight.phrases import group_called, subjects
from kairos.text.folding import fold
from kairos.text.patterns import regex

_NEAR_THE_BEST = 0.7
"""A train's invoice is both a ticket and a bill, so a narrow kind need not be in the best category."""
_HEADING = 20

_PADDING = regex(
    "^(?:(?:内容)?[是和跟与]|关于|有关|各种)|(?<=.)(?:相关|有关|之类|这类|一类|类)?的?"
    "(?:截图|截屏|截的图|图片|图|文件|东西|内容)?$"
)
_QUOTED = regex("[“\"「『‘'《【]([^”\"」』’'》】]+)[”\"」』’'》】]")
_BY_WORDS = regex(
    "(?:(?:图片?|截图|内容|文字|标题)?[里上中]?面?)(?P<verb>带有?|含有?|包含|写[着有了]|出现了?|提到了?|有)"
    "(?:关键[词字])?"
    "(?P<words>.+?)(?P<lettering>这?[两三几]?个?(?:字样|字眼|关键[词字]|[字词]))?(?:的(?P<noun>[^的]*))?"
)
_BY_SENDER = regex(
    "(?P<who>[^我你他她的不没]{2,8}?)(?:群里?|里)?(?:[发寄开给]来?的|的(?=.)|(?=通知|消息|短信))(?P<noun>[^的]*)"
)
_ALSO_FROM = {
    "老师|学校|班级?|班主任|幼儿园|家长": "老师 学校 家长 同学们 班级 作业 幼儿园",
    "物业|小区": "物业 业主 住户",
    "医院|医生": "医院 门诊 就诊 医师 患者",
}
"""A notice seldom names its sender, and often its readers."""
_OR = regex("或者?|[、/,]")
_AND_OR = regex("或者?|以及|还有|[、/,和跟与及 ]")
_BY_LOOK = regex(
    "(?:(?:照片|图片?|画面)?[里上中]?面?(?:带有?|含有?|有))?(?P<things>.{1,12}?)"
    "的?(?P<noun>照片|相片|照|图片?)?"
)
# Sight knows kinds of thing, and nothing of whose they are, where or when.
_NOT_A_THING = regex("[我你他她它不没非但了]|[跟和与].*合[影照]|[今昨去]年|以[上下]|超过|截|金额|水印|[0-9]")
_LOOKS = regex("照片|相片|自拍|风景")


@dataclass(frozen=True)
class Rule:
    subject: str
    """As the owner put it. With no `kinds` and no `words`, only a model can tell what it means."""
    category: str
    kinds: tuple[Kind, ...] = ()
    """The item is any of these."""
    words: tuple[str, ...] = ()
    """And its text holds any of these."""
    things: tuple[str, ...] = ()
    """Or else it is a picture of any of these, which takes sight to tell."""

    @property
    def needs_model(self) -> bool:
        return not (self.kinds or self.words)


@lru_cache(maxsize=4)
def rules_in(core: str) -> tuple[Rule, ...]:
    """Every rule, in the core's order."""
    return tuple(_interpreted(each) for line in core.splitlines() for each in read_rules(line))


def category_for(item: Item, reading: Content, rules: Sequence[Rule]) -> str:
    """By the most specific rule that holds, and of equals the last. Empty if none does."""
    facts = _Facts(item, reading)
    holding = [(rank, position) for position, each in enumerate(rules) if (rank := facts.specificity(each))]
    return rules[max(holding)[1]].category if holding else ""


def caveat(line: str, *, has_model: bool, can_see: bool, has_sight: bool = False) -> str:
    """What a receipt must add if the line is a rule that nothing here can follow, or not surely."""
    rules = rules_in(line)
    unfollowed = [each for each in rules if each.needs_model]
    if has_model:
        is_blind = not can_see and any(_LOOKS.search(each.subject) for each in unfollowed)
        return "这条规则需要能看图的模型，现在只能按图里的文字来分。" if is_blind else ""
    if (rules and not unfollowed) or not is_about_filing(line):
        return ""
    if unfollowed and all(each.things for each in unfollowed):
        if has_sight:
            return "这条规则按画面判断：认得出是什么东西，认不出具体是谁、在哪里，也可能看错。"
        return "这条规则需要模型，或者在电脑上运行 kairos sight on 开启识图，在那之前不会生效。"
    return "这条规则需要模型，配好之前不会生效。不用模型也能照办的写法：发票放到报销、带“盒马”的放到买菜。"


class _Facts:
    def __init__(self, item: Item, reading: Content) -> None:
        self._item = item
        self._reading = reading

    def specificity(self, rule: Rule) -> int:
        """0 if the rule does not hold. From most to least: words, 猫, 动物 or 发票, 票据, 图片."""
        if rule.things:
            return max((3 + (not group_called(each)) for each in rule.things if self._shows(each)), default=0)
        if rule.needs_model or (rule.words and not any(each in self._text for each in rule.words)):
            return 0
        ranks = [1 + bool(each.category) + bool(each.signs) for each in rule.kinds if self._is(each)]
        if rule.kinds and not ranks:
            return 0
        return max(ranks, default=0) + 5 * bool(rule.words)

    def _is(self, kind: Kind) -> bool:
        if kind.file_kind:
            return self._item.kind == kind.file_kind
        if self._item.kind == "invoice_xml":  # Its text is values alone, with no heading and no labels.
            return kind.category == categories.BILL and (not kind.signs or "发票" in kind.signs)
        if not kind.signs:
            return self._kind == kind.category
        best = categories.likeliest(self._fits)
        if best == categories.UNSURE:
            return False
        # A chat that speaks of an invoice is none.
        is_near = best != categories.CHAT and self._fits[kind.category] >= _NEAR_THE_BEST * self._fits[best]
        heading = (
            self._text[: len(self._item.name) + len(self._item.note) + _HEADING] if kind.marks else self._text
        )
        return is_near and (
            any(each in heading for each in kind.signs) or any(each in self._text for each in kind.marks)
        )

    def _shows(self, thing: str) -> bool:
        """A train ticket is close to 车, and a shop's page to 衣服, but neither is a picture of one."""
        look = self._reading.look
        return look is not None and self._kind == categories.PHOTO and look.shows(thing)

    @cached_property
    def _kind(self) -> str:
        return categories.likeliest(categories.scores(self._reading, self._item.name))

    @cached_property
    def _fits(self) -> dict[str, float]:
        """Without sight, which would only widen the gap between a ticket and a bill."""
        return categories.scores(replace(self._reading, look=None), self._item.name)

    @cached_property
    def _text(self) -> str:
        return squeeze(f"{self._item.name}\0{self._item.note}\0{self._reading.text}")


def _interpreted(rule: FilingRule) -> Rule:
    subject = fold(rule.subject)
    if rule.remainder:
        return Rule(rule.subject, rule.category)
    if known := _kinds_in(subject):
        return Rule(rule.subject, rule.category, known)
    known, words = _by_words(subject)
    if not (known or words):
        known, words = _by_sender(subject)
    return Rule(rule.subject, rule.category, known, words, () if known or words else _things_in(subject))


def _by_sender(subject: str) -> tuple[tuple[Kind, ...], tuple[str, ...]]:
    """老师发的通知, 盒马的小票."""
    match = _BY_SENDER.fullmatch(subject)
    if not match or re.search(f"{_NOT_A_THING.pattern}|{_LOOKS.pattern}|图|[有相]关|[带含有和跟]", subject):
        return (), ()
    known = _kinds_in(match["noun"])
    if not known and not re.fullmatch("通知|消息|短信|东西|文件|", match["noun"]):
        return (), ()
    words = next((v for k, v in _ALSO_FROM.items() if re.fullmatch(k, match["who"])), squeeze(match["who"]))
    return known, tuple(words.split())


def _things_in(subject: str) -> tuple[str, ...]:
    """猫的照片, 有猫或者狗的, 风景照. With no word for a picture, only things that sight knows by name."""
    if _NOT_A_THING.search(subject) or not (match := _BY_LOOK.fullmatch(subject)):
        return ()
    things = tuple(filter(None, _AND_OR.split(match["things"])))
    are_known = all(each in subjects() or group_called(each) for each in things)
    return things if match["noun"] or are_known else ()


def _kinds_in(subject: str) -> tuple[Kind, ...]:
    """Empty unless every one of them is known."""
    names = filter(None, _AND_OR.split(_PADDING.sub("", subject.strip('“”「」" '))))
    found = [kind_called(name) or kind_called(_PADDING.sub("", name)) for name in names]
    return tuple(filter(None, found)) if all(found) else ()


def _by_words(subject: str) -> tuple[tuple[Kind, ...], tuple[str, ...]]:
    if not (match := _BY_WORDS.fullmatch(subject)):
        return (), ()
    noun, quoted = match["noun"] or "", _QUOTED.findall(match["words"])
    is_any_noun = re.fullmatch("截图|截屏|图片?|照片|文件|东西|内容|", noun)
    known = () if is_any_noun else _kinds_in(noun)
    if not (known or is_any_noun):
        return (), ()
    if quoted:
        is_plain_list = not _OR.sub("", _QUOTED.sub("", match["words"])).strip()
        return (known, tuple(map(squeeze, quoted))) if is_plain_list else ((), ())
    # 有猫的 and 带孩子的照片 are about what a picture shows, and 带代码的 about its kind.
    is_written = match["lettering"] or match["verb"][0] in "写提"
    if not is_written and not known and (named := _kinds_in(match["words"])):
        return named, ()
    words = tuple(squeeze(each) for each in _OR.split(match["words"]))
    may_be_seen = (
        match["verb"] == "有" or _LOOKS.search(noun) or noun.startswith("图") or min(map(len, words)) < 2
    )
    if (
        not all(words)
        or (may_be_seen and not is_written)
        or re.search("[的和且但不]|二维码|金额|人脸|水印", match["words"])
    ):
        return (), ()
    return known, words
