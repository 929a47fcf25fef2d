"""Writes the date beside a relative day, so that words which are stored stay true."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache

from kairos.errors import Refusal
from kairos.text.folding import folded_in_place
from kairos.text.patterns import regex
from kairos.when.days import date_in_words
from kairos.when.future import fields_of_whole
from kairos.when.grammar import WEEK
from kairos.when.numerals import COUNT, NUMERAL, SMALL
from kairos.when.resolving import span

LONGEST_PINNED = 20_000
"""What lies beyond this many characters is left as it is."""

_WHICH = "(?:下{1,3}|上{1,3}|这|本)个?"
# The lookarounds leave out the words that only contain one: 如今天下, 以后天天, 后天性, 线下周会, 看一下周报.
_RELATIVE = regex(
    "(?<![如至当古迄])今(?:天|儿个?|晚|早|夜|日(?!头条|说法))"
    "|(?<![聪文光发证声透黎清昆])明(?:天(?!会更好)|儿个?|晚|早|日(?![方之期志]))"
    "|昨(?:天|儿个?|晚|夜|日)"
    "|大{1,2}后天|大前天|(?<![以之然最往今此前午饭先])后天(?!天|性|形成|养成|培养|的?努力)"
    "|(?<![以之目提从当眼空睡饭])前天(?!天)"
    f"|(?<![一早晚马线以楼加网手台身路剩留当书日基成]){_WHICH}"
    f"(?:{WEEK}(?:[一二三四五六日天末](?![次起直定些报])|[1-7](?![0-9点:]))?(?![报期边围岁刊年会到])"
    f"|月(?:{SMALL}[日号]|[底初末]))"
    f"|(?<!{NUMERAL})(?<![第隔])(?:{COUNT}(?:天|个?{WEEK}|个工作日)[以之]?后)"
)
_PINNED = regex(r" ?\(?(?:[0-9]{4}[-年])?[0-9]{1,2}[-月/][0-9]{1,2}(?![0-9]*[点:])")
_QUOTED = regex(r"《[^《》]*》|`[^`]*`|https?://\S+")
_HABIT = regex("每[天日周晚次逢个月年当]|天天|总是|一般|通常|凡是|一律|简报|(?:^|[ ,])(?:以后|今后|往后)")


def pin_days(text: str, now: datetime) -> str:
    """后天交房租 becomes 后天（1月8日）交房租. Pinning twice changes nothing, also on a later day.

    A sentence about a habit is left alone: in 每晚告诉我明天的天气, 明天 is a new day each time.
    """
    head = text[:LONGEST_PINNED]
    sentences = re.split(r"(?<=[。！？!?；;\n])", head)
    return "".join(_pin_sentence(each, now) for each in sentences) + text[len(head) :]


def _pin_sentence(text: str, now: datetime) -> str:
    folded = _QUOTED.sub(lambda quoted: "#" * len(quoted[0]), folded_in_place(text))
    habit = _HABIT.search(folded)
    for match in reversed(list(_RELATIVE.finditer(folded))):
        is_habitual = (
            habit and habit.start() < match.start() and not folded.startswith(("起", "开始"), match.end())
        )
        # 吃药三天后复查 counts from something else than today.
        counts_from_event = match[0].endswith("后") and folded[: match.start()][-1:] not in " ,:我他她们在"
        if not (is_habitual or counts_from_event or _PINNED.match(folded, match.end())):
            text = text[: match.end()] + _date_of(match[0], now.date()) + text[match.end() :]
    return text


@lru_cache(maxsize=64)
def _date_of(words: str, today: date) -> str:
    now = datetime.combine(today, time())
    with suppress(Refusal, ValueError, OverflowError):
        if parts := fields_of_whole(words, now):
            first, last = span(parts, now)
            ending = "那周" if first != last else "那个周末" if re.search(f"{WEEK}末", words) else ""
            return f"（{date_in_words(first, today)}{ending}）"
    return ""
