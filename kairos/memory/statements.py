"""What code can tell from the wording of a line, with no model."""

import re
from dataclasses import dataclass
from functools import lru_cache

from kairos.archive.rule_sentences import is_about_filing, read_rules
from kairos.errors import Refusal
from kairos.memory.file_formats import unbulleted
from kairos.privacy.secrets import holds_credential
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.text.terms import LINES_CACHED, squeezed

LONGEST_LINE = 300

# 这个周末 and 这些年 name a time; 这个月饼 and 这个周报 point at a thing.
_PERIOD = (
    r"个(?:周[末一二三四五六日天]|星期|礼拜|月(?![饼亮卡票报季嫂子牙光球])|季度|学期|[暑寒]假|假期|[春夏秋冬][天季]"
    r"|春节|国庆|[早晚]上|[上中下]午)|些(?:年|天|日子)"
)
_POINTING = regex(
    r"^(?:以后|今后|之后|下次|请|把|像|凡是|所有|遇到|如果是|类似|按|照|就|[, ])*"
    rf"(?:[这那](?!{_PERIOD})(?:种|类|样|个|些|张|条|么)|此类|该类|刚才|刚刚|上面(?![有写带印])|上述|前面|同上|它"
    r"|(?:this|that|these|those|it (?:is|goes|should)|the above|same as)\b)"
    r"|(?:刚才|刚刚|上面)(?:说的|那|的那|发的)"
)
_CHATTER = regex(
    r"(?:在吗|在不在|在么|你好|您好|早上好|晚上好|早安|晚安|谢谢|多谢|收到|好的|可以|没事|再见|拜拜|知道|明白|辛苦"
    r"|[哈嘿呵嗯哦噢啊呀吧啦了好行对早]|hello|hi|okay|ok|thanks|thx|yes|no)*"
)
_STANDING = regex(
    r"^(?:以后|今后|从现在起|从今往后|每次|每当|一律|务必|不要|不许|禁止|请(?!假|了|客)"
    r"|always\b|never\b|from now on)"
    r"|一律|(?:回复|回答)(?:时|要|不要|必须|尽量)"
)
_NOT = regex(
    r"不要再|不再|不要|不用|不能|不许|别再|禁止|不|没有|别(?=[放用叫带加发])|\b(?:don't|do not|not|never)\b"
)
_FILLER = regex(
    r"如果|假如|凡是|只要|以后|今后|从现在起|现在|目前|已经|平时|所有|全部|一律|统一|总是|的话|主人|用户"
    r"|应该|应当|需要|必须|[我你的是把将都就请要了再]|\b(?:always|please|all|the|my|of|should|be)\b"
)
_PICTURES = regex(r"截的图|截图|截屏|图片|\b(?:screenshots?|images?)\b")
# Before a slot's verb these say nothing: 内容和代码相关的截图自动放到… is about 代码.
_SUBJECT_FILLER = regex("自动|直接|内容|相关|有关|发来|包含|给它|应$|[改类时]")
PLACE = (
    r"(?:(?:放|归|存|移|挪|分|归类|归档|存放|保存)(?:到|入|进|在|至|为)|改[放归存]"
    r"|\bgo(?:es)? (?:in|into|to)\b)"
)
HOME = r"居住在|住在|搬家到|搬到|搬去|定居在?|\blives? in\b"
_ATTRIBUTE = "工位|生日|手机号|电话|邮箱|住址|地址|名字|昵称|车牌号?|时区|职业|年龄|车位|[鞋尺号]码"
# Each slot holds one value for a subject. A line that fits no slot is never replaced by guesswork.
_SLOTS = {
    "place": regex(
        rf"(?P<subject>.+?)(?:{PLACE}|[搁藏][在到]?|[收停][在到]|放(?![学假心松弃开大])"
        r"|(?<![现住位])在(?=.*(?:[里上下]面?|柜|抽屉)了?$))(?P<value>.+)"
    ),
    "address": regex(
        r"(?P<subject>.*?)(?:叫我|喊我|称呼我|称呼(?:主人|用户)|叫主人|\bcall me\b)为?(?P<value>.+)"
    ),
    "home": regex(rf"(?P<subject>.*?)已?(?:从.+?)?(?:{HOME})(?P<value>.+)"),
    "language": regex(r"(?P<subject>.*?)使?用(?P<value>.{1,4}[文语])(?:回复|回答|交流)我?"),
    "limit": regex(r"(?P<subject>.+?)(?:不要?超过|最多|控制在)(?P<value>\s*\d+\s*[字句行]).{0,2}"),
    "attribute": regex(
        rf"(?P<subject>.*?(?:{_ATTRIBUTE}))(?:现在)?"
        r"(?:是|在|为|:|[改换搬][成为到]| ?(?=[0-9a-z]))(?P<value>.+)"
    ),
}
_FACT = regex(
    rf"{HOME}|{_ATTRIBUTE}|过敏|\d ?岁|\d{{7}}|名叫|(?<![我人])[叫姓](?![我你主])"
    r"|[爸妈]|老[婆公师]|女儿|儿子|孩子|^(?:我|主人|是|在|有|养|不?(?:爱|喜欢|能)?[吃喝])"
)
_ORDER = regex(
    rf"{PLACE}|[放归存你要别时就]|请(?!假)|不用|用.+[说写回]|回[复答]|提醒|标题|分类|截图|图片|简报|记得|希望"
)
_LEANS_ON_ANOTHER = regex("其[他它余中]|别的|剩下|否则|不然|但|不过|除|[这那它]")
_AFTERTHOUGHT = regex(r"[,;(]\s*(?:不要|不再|不是|不放|别|而不是|而非|原来|以前|之前).*")


@dataclass(frozen=True)
class _Claim:
    slot: str
    subject: str
    value: str
    denied: bool


def storable(text: str) -> str:
    """The text as one line of a memory file, or a `Refusal` that says how to put it right."""
    if len(text) > LONGEST_LINE:
        raise Refusal(f"太长了（{len(text)} 字，一条最多 {LONGEST_LINE} 字），没有记。请拆成几条。")
    line = unbulleted(text.encode(errors="ignore").decode().replace("\0", ""))
    if not squeezed(line):
        raise Refusal("要记的内容是空的。")
    if holds_credential(line):
        raise Refusal(
            "这里面像是有密码或密钥，没有记：记忆是明文，还会发给模型。可以改说“记一下…”存成保密便签，或者存进密码管理器。"
        )
    return line


def standalone(text: str) -> str:
    line = storable(text)
    if pointing := _POINTING.search(fold(line)):
        raise Refusal(
            f"没有记：离开这段对话，就看不懂“{pointing[0]}”指什么。"
            "请写明具体对象再记一次，例如“代码截图放到代码笔记分类”。"
        )
    return line


def rules_apart(line: str) -> list[str]:
    """A line that only lists filing rules, as one line for each: a change to one must not take the others."""
    clauses = [each.strip() for each in re.split("[，,；;。]", line) if each.strip()]
    are_rules = clauses[1:] and is_about_filing(line) and all(read_rules(f"以后{each}") for each in clauses)
    return clauses if are_rules and not _LEANS_ON_ANOTHER.search(line) else [line]


def is_chatter(text: str) -> bool:
    return bool(_CHATTER.fullmatch(squeezed(text)))


def binds_background_jobs(text: str) -> bool:
    """Whether the line says how to file images or to address the owner, which only the core can enforce."""
    claim = _claim(text)
    if claim and claim.slot in ("address", "language"):
        return True
    return is_about_filing(text) or bool(
        re.search(PLACE, fold(text))
        and re.search("截图|截的图|图片|照片|分类|归[到类入]|screenshot", fold(text))
    )


def is_instruction(text: str) -> bool:
    return binds_background_jobs(text) or bool(_STANDING.search(fold(text)))


def is_fact(text: str) -> bool:
    """Whether the line plainly describes the owner's life, and asks nothing of Kairos."""
    return bool(_FACT.search(fold(text))) and not _ORDER.search(fold(text)) and not is_instruction(text)


@lru_cache(LINES_CACHED)
def keys(line: str) -> frozenset[str]:
    """Two lines that share none neither say the same nor contradict each other, nor do any of their rules."""
    found = set()
    for text in {line, *rules_apart(line)}:
        found |= {squeezed(text), _bare(fold(text)), _bare(_NOT.sub("", fold(text)))}
        if claim := _claim(text):
            found.add(f"{claim.slot}:{claim.subject}")
    return frozenset(found)


def says_the_same(one: str, other: str) -> bool:
    if squeezed(one) == squeezed(other):
        return True
    if claim := _claim(one):
        return claim == _claim(other)
    return _bare(fold(one)) == _bare(fold(other)) != ""


def contradicts(new: str, old: str) -> bool:
    """Whether both cannot hold: one denies the other, or they give one slot two values."""
    one, other = _claim(new), _claim(old)
    if one and other:
        if (one.slot, one.subject) != (other.slot, other.subject):
            return False
        return one.denied != other.denied if one.value == other.value else not (one.denied or other.denied)
    (said, denials), (was, earlier_denials) = _NOT.subn("", fold(new)), _NOT.subn("", fold(old))
    return _bare(said) == _bare(was) != "" and abs(denials - earlier_denials) == 1


def own_home(text: str) -> str:
    """The place, if the line says where the owner lives."""
    claim = _claim(text)
    return claim.value if claim and (claim.slot, claim.subject, claim.denied) == ("home", "", False) else ""


def differ_in_subject(one: str, other: str) -> bool:
    first, second = _claim(one), _claim(other)
    return bool(first and second and first.subject != second.subject)


def _claim(text: str) -> _Claim | None:
    text = _AFTERTHOUGHT.sub("", fold(text)).rstrip("。.! ")
    for slot, pattern in _SLOTS.items():
        if match := pattern.fullmatch(text):
            # A second clause says more than the slot holds, and replacing the line would lose it.
            if re.search("[,;。]", match["value"]):
                return None
            subject, denials = re.subn(rf"(?:{_NOT.pattern}|别)\s*$", "", match["subject"])
            if slot == "address" and _subject(subject):  # 七点叫我起床
                return None
            value = re.sub("(?:这个)?(?:分类|文件夹|目录)?[里中下]?了?$", "", squeezed(match["value"]))
            subject = _subject(subject).removesuffix("家" if slot == "home" else "")
            return _Claim(slot, subject, value, denials > 0)
    return None


def _subject(folded: str) -> str:
    """代码截图 and 代码图片 are one subject. With nothing before them, 截图 and 图片 are two."""
    subject = _SUBJECT_FILLER.sub("", re.sub("新?(?:手机号码?|电话号码|电话)$", "电话", folded))
    return _bare(_PICTURES.sub("", subject)) or _bare(re.sub("截的图|截屏", "截图", subject))


def _bare(folded: str) -> str:
    return squeezed(_FILLER.sub("", folded))
