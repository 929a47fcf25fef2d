"""Names of sellers and buyers: shortened for a title, and compared."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from kairos.text.folding import fold
from kairos.text.patterns import regex

_LEGAL_FORM = regex(r"(?<=..)(?:股份|集团)?(?:有限)(?:责任)?公司.*|(?<=....)公司$")
_COMMON_WORDS = regex(
    "^(?:中国|北京|上海|天津|重庆|广州|深圳|杭州|南京|成都|武汉|西安|苏州|[一-鿿]{2,3}[省市])市?"
    "|科技|技术|信息|网络|管理|服务|餐饮|商贸|贸易|咨询|发展|[旗舰官方自营分]*店$"
)
_PROGRAMS_WORDS = regex(
    r".*\d{8}.*|增值税|电子|普通|专用|数电|发?票据?|行程(?:报销)?单|微信|企业|图片|屏幕|截[图屏]|快?照片?|扫描件?|未命名"
)
_LONGEST_SHORT_NAME = 18


def short_name(name: str) -> str:
    return _LEGAL_FORM.sub("", name)[:_LONGEST_SHORT_NAME].rstrip(" ,")


def letters(name: str) -> str:
    """What is left when width, case, script and punctuation make no difference."""
    return "".join(filter(str.isalnum, fold(name)))


def likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, letters(one), letters(other)).ratio()


@lru_cache(4096)
def are_one_seller(one: str | None, other: str | None) -> bool:
    """A payment names the brand and an invoice the company, and OCR misreads a character or two."""
    if not (one and other):
        return False
    first, second = (
        _COMMON_WORDS.sub("", letters(short_name(each))) or letters(each) for each in (one, other)
    )
    return first in second or second in first or likeness(first, second) >= 0.7


def is_given_by_a_person(file_name: str) -> bool:
    """A name such as 十月房租.png says more than a seller does. One that a program gave says less."""
    return len(re.findall("[一-鿿]", _PROGRAMS_WORDS.sub("", file_name))) > 1
