"""The wording of a rule about where things are filed: 以后 X 放到 Y."""

import re
from dataclasses import dataclass, replace

from kairos.text.patterns import regex
from kairos.text.sentence import Sentence

PICTURE = "(?:截图|截屏|图片|相片|照片|图|文件|存档|东西|记录|内容)"
KIND = (
    "(?:发票|小票|收据|票据|账单|车票|机票|门票|行程单|订单|快递单|单据|单子|回单|凭证|合同|证件|身份证"
    "|简历|报告"
    "|二维码|聊天记录|代码|报错|表情包|图表|表格|菜谱|文章|链接|文档|笔记|资料|pdf)"
)
PLACING = (
    "(?:(?:归类|归档|分类|存放|保存|移动|整理|[放归存移挪分丢扔收转])(?:到|入|进|在|至|去|为|成)|改[放归存]"
    "(?:到|在|进)?)"
)
PLACING_BRIEFLY = "(?:[放归存挪]|算作?)"
"""With no 到, as in 发票放报销. Many other words begin so."""
_FOLDER = "(?:这个|那个|的)?(?:分类|类别|文件夹|目录|那一?类|这一?类|一类)"
_AROUND_THE_NAME = (
    f"(?:一个|新的?|叫做?){{0,3}}(?P<name>.+?)(?P<folder>{_FOLDER})?(?:[里下中]面?|里边|里头)?(?:去|好了)?"
)
_NO_NAME = regex(
    "[我你他她它把被吗呢么啥哪别]|[了的着过]$|^[这那]|然后|不[要是用]|可以|应该|[今明昨]天|一[下起边会]"
    "|以后|最后|再说|地方|[0-9]号|周[一二三四五六日末]|前面|后面"
    "|^(?:冰箱|桌|抽屉|柜|包$|书包|口袋|门口|车上|家$|床|心|手机|电脑|相册$|网盘|硬盘|云盘|朋友圈|群|微博"
    "|小红书"
    "|本地|u盘)|[上边]$|^(?:错|好$|完|大$|心|着|下$|起来|不|得|根)"
)
_STANDING = (
    "(?:从?(?:以后|今后|往后|之后|下次|下回|现在)(?:开始|起)?|从今往后|每次|每当|凡是|只要是?|所有的?"
    "|如果是?|要是|遇到|看到|收到|把|将|再有|是|请|帮我|还是)"
)
_MINE = (
    "(?:(?:我|主人|用户)?(?:再?发|截|传|拍)(?:给你|你|来|过来|过去)?的(?:图片?|截图|东西|文件)?是?|我再?发"
    "(?:给你|你)?)"
)
_ADVERBS = (
    "(?:的话|的时候|时|以后|今后|就|都|全部?|一律|统一|自动|直接|应该|应当|要|请|你|还是|也|[给帮][它我]"
    "|把它们?|改为)*"
)
_AFTERTHOUGHT = regex("(?:不要|不再|不是|不放|别|而不是|而非)再?(?:放|存|归|$)|而不是|而非")
LONGEST_NAME = 12
LONGEST_LINE = 320


@dataclass(frozen=True)
class FilingRule:
    subject: str
    """What it is about, as typed: 发票, 带“盒马”的, 猫的照片."""
    category: str
    names_a_folder: bool
    """It says 分类 or the like, so it is surely about the archive."""
    is_standing: bool
    """It says 以后, 都 or the like, so it is surely not about one item."""
    remainder: str = ""
    """Further words, such as an exception, which code has not understood."""


def read_rules(line: str) -> list[FilingRule]:
    """None for a line that puts nothing anywhere, or that forbids it. A line may hold several."""
    rules: list[FilingRule] = []
    rest = line[:LONGEST_LINE]
    while rest and (rule := rule_in(Sentence.of(rest).trimmed())):
        if rules:
            rules[-1] = replace(rules[-1], remainder="")
        rules.append(rule)
        rest = rule.remainder
    return rules


def is_about_filing(line: str) -> bool:
    """Whether the line tells how to file, even if not as a rule that can be read."""
    sentence = Sentence.of(line[:LONGEST_LINE])
    if any(each.names_a_folder or each.is_standing for each in read_rules(line)):
        return True
    return sentence.has(f"(?:{KIND}|截图|图片|照片).*(?:分类|归类|归档|[放归存挪移][到进入]|标题|命名)")


def rule_in(sentence: Sentence) -> FilingRule | None:
    sentence = _without_denials(sentence)
    lead = f"(?:{_STANDING}|{_MINE})*+"
    match = sentence.match(
        f"{lead}(?P<subject>.+?){_ADVERBS}{PLACING}(?P<place>.+)",
        f"{lead}(?P<subject>.+?){_ADVERBS}(?P<brief>{PLACING_BRIEFLY})(?P<place>.+)",
    )
    if not match or match["subject"].has("(?:不要?|别|不用|不能|不许|禁止)再?$|^(?:不要|别)"):
        return None
    place = match["place"]
    end = next((at for at in place.pauses() if not place.part(at).match(_FOLDER)), None)
    if not (named := category_in(place.part(0, end))):
        return None
    is_standing = sentence.has(
        "以后|今后|往后|之后|下次|下回|从现在|每次|每当|凡是|只要|所有|如果|一律|统一|都|自动"
    )
    is_sure = is_standing or named[1]
    if match["brief"].words and not (is_sure or match["subject"].has(f"(?:{KIND}|{PICTURE})$")):
        return None
    if sentence.has("[放存]在") and not is_sure:  # 合同放在书房 says where a thing is
        return None
    remainder = place.part(end).trimmed().typed if end else ""
    return FilingRule(match["subject"].typed, named[0], named[1], is_standing, remainder)


def category_in(place: Sentence) -> tuple[str, bool] | None:
    """The name in 报销分类里, and whether it is marked as one. None for words that are no name."""
    if not (match := place.match(_AROUND_THE_NAME)):
        return None
    name = match["name"]
    is_quoted = name.after[:1] in ("”", "」", "】", '"', "》")
    if not is_quoted and (_NO_NAME.search(name.words) or name.pauses() or len(name.words) > _longest(name)):
        return None
    return name.typed, is_quoted or bool(match["folder"].words)


def _longest(name: Sentence) -> int:
    return 2 * LONGEST_NAME if name.words.isascii() else LONGEST_NAME


def _without_denials(sentence: Sentence) -> Sentence:
    """发票别放票据账单了，放到报销 and 发票放到报销，不要放票据账单 both say 发票放到报销."""
    denial = "(?:就|都)?(?:不要|不再|不|别)再?[放存归].{1,14}?"
    if before := sentence.match(f".+?(?P<denial>{denial}了?)(?:都|改|要|请|统一)?{PLACING}.+"):
        start, end = before.found.span("denial")
        words, origins = sentence.words, sentence.origins
        return Sentence(sentence.text, words[:start] + words[end:], origins[:start] + origins[end:])
    placing = re.search(PLACING, sentence.words)
    after = _AFTERTHOUGHT.search(sentence.words, placing.end()) if placing else None
    return sentence.part(0, after.start()) if after else sentence
