"""Signs that words which look like a request are none: a question, a quotation, a change of mind."""

import re

from kairos.text.folding import fold
from kairos.text.sentence import Sentence

PERSON = (
    "(?:[他她]们?|[妈爸哥姐弟妹爷奶姨叔舅婆]|老[婆公板师大妈爸]|[老小][王李张刘陈赵杨黄吴孙徐朱胡郭何林明]"
    "|[王李张刘陈赵]总"
    "|同[事学]|[朋室舍队]友|领导|经理|主管|医生|大夫|护士|房东|客[户服]|闺蜜|对象|媳妇|儿子|女儿|孩子|教练"
    "|物业"
    "|别人|有人|人家|没人|大家|谁|手机|手表|闹钟|日历|系统|软件|银行|公司|siri|app|小爱(?:同学)?)"
)
CONDITION = "如果|要是|假如|假设|万一|的话|一旦"
REPORTING = f"(?:{PERSON}.{{0,8}}(?:说|讲|写|问|发来|[让叫]我)(?:的是|道|着|了)?|写[着的]是?|转发|原话是?)$"
"""The end of a clause that brings in other people's words."""
QUESTION_WORD = "什么|啥|怎么|怎样|咋|如何|为何|哪|谁|多少|几点|是不是|有没有|要不要|会不会|干嘛"

_ABOUT_THE_WORDS = re.compile(
    "[什啥]么?意思|翻译[成一]|^翻译|[英日]语怎么|怎么说$|这句话|造个?句|换个说法|^(?:比如|例如)"
    "|^(?:请|帮我)*(?:把?(?:这[句段]|下面).{0,4}(?:[翻译改]成|翻译|润色|改写)|[翻译]成.[文语]|润色|改写)"
)
_ASKS = re.compile("(?:[吗呢]|(?<![什怎这那多要])么|(?<=[了过])没有?|对吧|是吧|对不对)$")
_POLITE = re.compile(
    "(?:能不能|可不可以|能否|(?<!不)能|可以)(?:麻烦你?|请你?)?"
    "(?:[帮替给]我|帮忙|把|记[住一下]|找|[^能可]{0,14}(?:提醒|叫|喊)我.)"
)
_TAG = re.compile("(?:好|行|可以|成|ok)(?:[吗么嘛]|不[好行]?)(?:谢谢.?)?$")
_LONGEST_QUESTION = 100
_CLAUSE = re.compile(r"[^,。;!?\n]+\?*")
_LEADS_UP = re.compile("(?:请问|[你请]?(?:帮我)?[看问算](?:看|算|一?下)|[这那][张个份]|谢谢)+")
_ASKING_CLAUSE = re.compile(
    "(?:[?吗]|(?:什么|啥)(?:意思|东西|内容)?|多少.{0,2}|多久|几[个笔张页天点号]|谁的?|哪[里儿]?|怎么.{1,2}|(?P<word>[一-鿿])不(?P=word))"
    "[呢啊呀]?$|^(?:[这那][张个份]?.{0,3}?)?是?(?:哪[天个家年里]|什么时候|几[号点月]|为什么|能不能|是不是|有没有)"
)
_UNSURE = re.compile("不知道|不记得|忘了|没(?:什么|啥|多少)")
_TAKEN_BACK = re.compile(
    "(?<=.)(?<![得的类])(?<![分放归])(?<!金额|日期)不对(?![劲外称齐])"
    "|(?:[哦噢啊呃哎]|(?<!金)额)不(?![要用好行])|不是不是|(?<=.)"
    "(?<![预计结打核])算了"
    "|(?<=.)说错了|开玩笑|逗你|骗你|当我没说|才怪"
)
_COURTESY = re.compile(
    "(?:(?P<greeting>[你您]好|哈[喽啰]|嗨|hi|hello|在[吗不么嘛]在?|早上?好?|早安|[上中下]午好|晚上好)"
    "|(?P<thanks>(?:好的?)?(?:谢谢你?|多谢|谢了|感谢|辛苦了?|thanks))"
    "|(?P<farewell>晚安|再见|拜拜|bye))[啊呀啦哦哈]*"
)


def courtesy_in(text: str) -> str | None:
    """`greeting`, `thanks` or `farewell`, for words that are nothing more."""
    match = _COURTESY.fullmatch(re.sub(r"[\W_]|kairos", "", fold(text[:_LONGEST_QUESTION])))
    return match.lastgroup if match else None


def is_quoted(message: Sentence) -> bool:
    """Whether it speaks of words, its own or somebody else's, and does not say them to Kairos."""
    starts = message.clause_starts()
    opening = message.words[: starts[1]] if len(starts) > 1 else ""
    return bool(
        re.search(REPORTING, opening)
        or re.match(rf"\s*(?:{PERSON}|我[妈爸])\s*:", fold(message.text))
        or _ABOUT_THE_WORDS.search(message.words)
    )


def is_question(message: Sentence) -> bool:
    """能帮我…吗 and …好吗 ask for the thing itself."""
    if _TAG.search(message.words):
        return False
    words = message.trimmed().words
    ends_asking = bool(_ASKS.search(words)) or "?" in message.after
    may_it = re.match("(?:能不能|可不可以|能否)", message.words) or message.has("对吧$|是吧$")
    return bool(ends_asking or may_it) and not _POLITE.search(message.words)


def only_asks(text: str) -> bool:
    """Whether every clause asks something or leads up to that, so that none says anything worth keeping.

    A question word alone is too little, as in 哪吒电影票 or 不知道什么时候买的.
    """
    if len(text) > _LONGEST_QUESTION:
        return False
    clauses = [each.strip() for each in _CLAUSE.findall(fold(text))]
    telling = [each for each in clauses if each and not _LEADS_UP.fullmatch(each)]
    return bool(telling) and all(_ASKING_CLAUSE.search(each) and not _UNSURE.search(each) for each in telling)


def is_taken_back(message: Sentence) -> bool:
    """As in 八点，不对，九点."""
    rest = message.without_opening()
    while rest.has("^不对不对"):  # Said first, it takes back nothing of this message.
        rest = rest.part(len("不对"))
    later = (rest.words[start:] for start in rest.clause_starts()[1:])
    return bool(_TAKEN_BACK.search(rest.words)) or any(
        re.match(
            "(?:还是)?(?:先?(?:不用|不要|别|不)了?吧?$|等等$|不是[0-9一二两三四五六七八九十明今后]|先别)",
            each,
        )
        for each in later
    )
