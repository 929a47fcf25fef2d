"""Telling a secret by the words around it or by its shape. A false alarm costs little, so doubt says yes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from kairos.text.folding import fold

_CREDENTIAL = re.compile(
    r"(?:密码|口令)\s*[是为:]\s*(?!什么|多少|啥|不是|否)\S{2}"
    r"|(?:密码(?!管理)|口令|密钥|秘钥|私钥|验证码|令牌|(?<![a-z])(?:pass(?:word|wd|code|phrase)|pwd|pin|cvv|secret"
    r"|token(?!\s*(?:上限|数|用量|预算|limit))|api[ _-]?key)(?![a-z]))"
    r"(?:[^\n,。;]{0,8}?(?:是|为|成|[:=]|\bis\b)\s*[\"“'「]?[!-~]{4,}|码?\s*[\"“'「]?(?=[!-~]*\d)[!-~]{4,})"
    r"|(?<![a-z])(?:sk|ghp|gho|github_pat|glpat|xox[abp])[-_][a-z0-9_-]{12,}|akia[a-z0-9]{16}|aiza[\w-]{30,}"
    r"|eyj[\w-]{10,999}+\.[\w-]{10,}|-----begin [a-z ]*private key|://[^\s/:]+:[^\s/@]+@"
)
# What follows one of these may be any words at all, such as 芝麻开门.
_ANY_VALUE = (
    "[密蜜秘]\\s?[码馬]锁?(?!管理|学)|口令|暗号|暗语|[密秘私]钥|密保|助记词|恢复短语|解锁图案|安全问题"
    "|(?:锁|门禁|手势)(?=[是为:])"
    "|(?<![a-z])(?:pass(?:word|wd|code|phrase)|pwd|seed phrase|mnemonic)(?![a-z])"
)
# These are a secret's name only beside a code.
_CODE_VALUE = (
    "门禁|门锁|[大房家院铁楼]门|单元门|[开进]门|门口|[开解]锁|锁屏|开机|锁|保险[柜箱]|柜子?|行李箱|钥匙盒|安防|[撤布]防"
    "|无线网?|热点|路由器?|宽带|网络|[账帐][号户]|用户名|登[录陆]|网银|支付|取[款钱]|令牌|验证器"
    "|卡号|[一-鿿]卡|身份证|证件|护照|驾照|驾驶证|通行证|社保|医保|公积金"
    "|(?:验证|校验|安全|激活|恢复|备用|授权|动态|查询|服务|取件|提取|兑换|门)码|后三位"
    "|(?<![a-z])(?:wi-?fi|wlan|ssid|pin|puk|cv[vc]2?|otp|2fa|pw|psw|pass|mima|key|token|secret|code|combo|combination"
    "|login|account|card|door|gate|lock|safe|alarm|passport|ssn|iban|id|root|admin)(?![a-z])"
)
_CUE = re.compile(f"{_ANY_VALUE}|{_CODE_VALUE}")
_NAMES_ANY_VALUE = re.compile(_ANY_VALUE)
_DIGIT = "[0-9零〇一幺二两三四五六七八九]"
_CODE = re.compile(rf"(?:{_DIGIT}[ -]?){{3,}}|[!-~]{{6,}}")
# Amounts, dates, times, rooms and phone numbers stand beside a cue without being its value.
_NO_CODE = re.compile(
    r"https?://[^\s@?#]{0,500}+(?![@?#])"
    r"|(?<![0-9a-z])(?:1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8})(?![0-9a-z#*@!])"
    r"|(?<![!-~])(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?:\d\d(?:[-~]\d\d?:\d\d)?)(?![!-~])"
    r"|(?<![0-9a-z])(?:\d{1,6}(?:\.\d\d?)?\s?(?:元|块|万)|\d{1,4}\s?[年月日室米分天兆])"
)
_BY_SHAPE = re.compile(
    # A card or an identity card; a keypad's code; a passport.
    r"(?<![0-9])(?:\d[ -]?){14,18}[0-9x](?![0-9])"
    rf"|{_DIGIT}{{3,10}}+\s?(?:[#*](?![0-9楼栋])|加?[井星][号键])|[#*]\d{{4,10}}[#*]"
    rf"|\*\d{{4,10}}|(?:先?按|输入?|摁)\s?[#*]?{_DIGIT}{{4}}"
    r"|(?<![0-9a-z])[eghmc][a-z0-9]\d{7}(?![0-9a-z])"
)
_BARE_CODE = re.compile(
    rf"{_DIGIT}{{4,}}|{_DIGIT}个[0-9零一八六九](?![一-鿿])|(?<![0-9a-z])(?=[a-z_]*+\d)(?=\d*+[a-z])[0-9a-z_]{{6,}}"
)
_EXPLAINED = re.compile(
    r"(?:车位|车停|停[在车]|车牌|[房包]间|房号|室|工位|座位|门牌|地址|邮编|航班|车次|高铁|火车|飞机|订单|单号|快递|运单|税号"
    r"|[工学编型货批序群]号|版本|尺[码寸]|电话|手机号|分机|热线|客服|租|[价费薪款]|工资|预算|花了|[借欠还付]了?|余额|里程|步数)"
    r"[^!-~\n,。;]{0,3}[:\s]*[!-~]+"
    r"|[0-9][!-~]{0,12}\s?(?:[年号路弄栋楼层页次步克米人个张件份]|公里|毫升|大卡|(?:k?[gm]|m[lm]|cm|[gmt]b|mah)(?![0-9a-z]))"
    r"|[¥$]\s?[0-9,.]+|(?<![!-~])20[1-4]\d(?![!-~])(?=\s?[一-鿿])|[\w.+-]{1,64}@[\w-]+\.[a-z.]{2,}",
    re.ASCII,
)
_SHORT = 400
_TOKEN = re.compile(r"[!-~]{8,}")
_ADDRESS = re.compile(r"https?://|www\.|[\w.+-]+@[\w-]+\.[a-z]{2,}")
_CLAUSE = re.compile(r"[^\n，。；！？]+[\n，。；！？]*|[\n，。；！？]+")
_ONLY_ABOUT_IT = re.compile(
    r"[要该得需]?(?:记得|去)?(?:修?改|换|重置|找回|忘[记了])(?:一?下|个)?[^\n,。:是为成]{0,8}?密码[了吧。\s]*"
)
_REACH = 40
_HIDDEN = "〔保密〕"


def holds_credential(text: str) -> bool:
    """Whether it plainly states a password or a key."""
    return bool(_CREDENTIAL.search(fold(text)))


@lru_cache(maxsize=8)
def holds_secret(text: str) -> bool:
    """Whether it may hold a password, a door code, a PIN, or the number of a card or of an identity paper.

    No list has all the words for these, so in a short text any code counts that nothing explains.
    """
    return names_secret(text) or (len(text) <= _SHORT and _has_unexplained_code(fold(text)))


def names_secret(text: str) -> bool:
    """Whether its words, or the shape of a number in it, say that it holds a secret."""
    folded = fold(text)
    if _CREDENTIAL.search(folded) or _has_the_shape(folded):
        return True
    if _NAMES_ANY_VALUE.search(folded) and not _only_mentions_one(folded):
        return True
    codes = _NO_CODE.sub(lambda found: "□" * len(found[0]), _CUE.sub(lambda cue: "□" * len(cue[0]), folded))
    return any(_is_beside_a_code(cue, codes) for cue in _CUE.finditer(folded))


def holds_code(text: str) -> bool:
    """Whether it holds anything that could be a secret's value, with or without words that say so."""
    return bool(_CODE.search(_NO_CODE.sub(" ", _CUE.sub(" ", fold(text))))) or holds_credential(text)


def asks_for_secret(question: str) -> bool:
    return bool(
        _CUE.search(fold(question))
        or re.search("码|[按输摁]什么|怎么[进开连]|全文|内容|写[了的着]", question)
    )


def name_of(text: str) -> str:
    """Words that say what the secret is for, such as 幼儿园门禁, with nothing that could be its value."""
    for clause in _CLAUSE.findall(text[:2000])[:3]:
        if name := _name_in(fold(clause)):
            return name
    return ""


def clauses(text: str) -> Iterator[tuple[str, bool]]:
    """The whole of a text that holds a secret, in clauses, each with whether it may be a part of that."""
    is_value_due = False
    for clause in _CLAUSE.findall(text):
        folded = fold(clause)
        names_one = bool(_CUE.search(folded))
        has_code = bool(_CODE.search(_NO_CODE.sub(" ", folded)))
        yield clause, names_one or has_code or is_value_due or holds_secret(clause)
        is_value_due = names_one and not has_code and not re.search("[是为].", folded)


def masked(text: str) -> str:
    runs = groupby(clauses(text), key=lambda clause: clause[1])
    return "".join(_HIDDEN if is_secret else "".join(each for each, _ in run) for is_secret, run in runs)


def _has_unexplained_code(folded: str) -> bool:
    return bool(_BARE_CODE.search(_EXPLAINED.sub(" ", _NO_CODE.sub(" ", folded))))


def _has_the_shape(folded: str) -> bool:
    return bool(_BY_SHAPE.search(folded)) or any(map(_looks_like_a_password, _TOKEN.findall(folded)))


def _looks_like_a_password(token: str) -> bool:
    if _ADDRESS.search(token[:200]):
        return False
    has_both = re.search("[a-z]", token) and re.search("[0-9]", token)
    return bool(has_both and (re.search(r"[!@#$%^&*]", token) or (token.isalnum() and len(token) >= 20)))


def _only_mentions_one(folded: str) -> bool:
    """As in 周末记得改邮箱密码."""
    return (
        len(folded) < _REACH
        and not _CODE.search(folded)
        and bool(re.search(f"{_ONLY_ABOUT_IT.pattern}$", folded))
    )


def _is_beside_a_code(cue: re.Match[str], codes: str) -> bool:
    """A word of letters alone is a code only in a Chinese text, where it stands out."""
    around = codes[max(0, cue.start() - _REACH // 2) : cue.end() + _REACH]
    is_prose = len(re.findall("[a-z]+", around)) > 4
    return any(re.search(_DIGIT, code) or not is_prose for code in _CODE.findall(around))


def _name_in(clause: str) -> str:
    """What stands before the value, or after the 是 in 8842是门禁."""
    parts = re.split("就?是|[改换设][成为]|[为:=,]", clause)
    with_cue = (each for cue in (_NAMES_ANY_VALUE, _CUE) for each in parts if cue.search(each))
    named = next(with_cue, parts[0])
    cues = list(_CUE.finditer(named))
    if any_value := _NAMES_ANY_VALUE.search(named):
        cues = [each for each in cues if each.start() <= any_value.start()]
    name, position = "", 0
    for cue in cues:
        between = named[position : cue.start()]
        if position and _CODE.search(between):
            break
        # A cue inside a longer run, as in pass1234, is a part of the value.
        if not (cue[0].isascii() and re.match(r"[0-9_@!#]", named[cue.end() : cue.end() + 1])):
            name += _chinese_words(between) + cue[0].replace("wifi", "WiFi").replace("wi-fi", "Wi-Fi")
        position = cue.end()
    return name if cues else _opening_words(_CODE.split(named)[0])


def _opening_words(text: str) -> str:
    """The 我车位 of 我车位在B2层. Joined across what is left out, the words would make no sense."""
    runs = map(_chinese_words, re.split("[0-9a-z]+", text))
    return next((run for run in runs if len(run) > 1), "").removesuffix("在")


def _chinese_words(text: str) -> str:
    return "".join(re.findall("[一-鿿]+", re.sub(f"{_DIGIT}{{3,}}", "", text)))
