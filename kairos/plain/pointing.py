"""How the owner points at archive items: 9号, 这张, 刚才那两张, 盒马那张发票."""

import re
from dataclasses import replace

from kairos.archive.kinds import memo
from kairos.archive.rule_sentences import KIND, PICTURE
from kairos.plain.scene import Items, Scene
from kairos.text.patterns import regex
from kairos.text.sentence import Sentence
from kairos.when import past
from kairos.when.numerals import number

MEMO = "(?:便签|便笺|备忘录?)"
MOST_IN_A_RANGE = 100

_NUMBER = (
    "(?:[0-9]{1,7}+|[一二三四五六七八九]百[零一二三四五六七八九十]{0,3}+"
    "|[二三四五六七八九]?+十[一二三四五六七八九]?+|[一二两三四五六七八九])"
)
_NUMBERED = f"(?:编号[是为]?|图片?|{MEMO}|第(?={_NUMBER}号))?#?{_NUMBER}号?"
_BETWEEN = "(?:[ 和跟与及到至~-]|还有|以及|(?<=号)|(?=#))"
_NUMBERS = (
    f"[和跟与]?(?P<numbers>{_NUMBERED}(?:{_BETWEEN}{_NUMBERED}){{0,30}})(?:[这那][两俩三几]?[张个份条])?"
    f"(?:{PICTURE}|{KIND}|的?{MEMO})?"
)
_COUNT = "(?P<count>[一两二俩三仨四五六七八九十]|[1-9][0-9]?|几)?"
_NOUN = f"的?(?P<kind>{KIND})?的?{PICTURE}?"
_SENT = "(?:(?:发|传|存|拍|截)(?:给你|你|过去|过来|来)?)?的?"
_NEWEST = f"我?(?:刚才|刚刚|刚|方才|最新|最后|最近|上面|前面|上(?=一?[张个份])){{1,2}}{_SENT}"
_BY_TIME = f"{_NEWEST}(?P<which>[这那])?{_COUNT}[张个份些]?{_NOUN}"
_BY_VIEW = f"(?P<which>[这那]){_COUNT}(?P<unit>[张个份些条]|(?<=[俩仨])|(?={PICTURE}|{KIND})){_NOUN}"
_BY_POSITION = f"第(?P<position>{_NUMBER})[张个份条]{_NOUN}"
_GRAMMAR_WORDS = regex(
    "^(?:我|你)?(?:之前|以前|上次|上回|前阵子|刚才|刚刚|刚(?=[发存拍截传])|所有|全部|最近|一?[张份个些](?!人))的?|我(?:之前|以前)?"
    "(?=[发存拍截传])"
    "|(?:[发存拍截传]过?|保存)(?:给你|你)?的|[那这][一两几]?[张个份些条篇次句段]|"
    "(?:有关|关于|相关|带有?|含有?|包含|写着)(?=..)"
    f"|有关|相关|呢$|(?<![目美])的(?![士确])|(?:^|(?<=[张份个]))[在跟和去给]|(?:{PICTURE}|(?<=..)单子)$"
)


def items_in(words: str, scene: Scene) -> Items | None:
    """None if the words do not clearly mean archive items."""
    items = _items_in(Sentence.of(words), scene)
    return items and replace(items, no_memo=bool(re.search("[张图]|照片", words)))


def _items_in(phrase: Sentence, scene: Scene) -> Items | None:
    if match := phrase.match(_NUMBERS):
        return _numbered(match["numbers"].words)
    if match := phrase.match(_BY_POSITION):
        return Items(position=number(match["position"].words) - 1)
    if match := phrase.match(f"倒数第(?P<position>{_NUMBER})张{_NOUN}"):
        return Items(latest=number(match["position"].words), position=0)
    if phrase.match(f"(?:刚才|刚刚)?的?[这那][条个]{MEMO}"):
        shown = scene.numbers(Items()) if scene.topic == "items" else []
        return Items() if any(scene.archive.get(each).file_kind is memo.MEMO for each in shown) else None
    if phrase.match("|[它他她]们?|其|[这那]个?|这[条篇]"):
        return Items(in_view=None if "们" in phrase.words else 1) if scene.topic == "items" else None
    if match := phrase.match(_BY_TIME):
        return _newest(phrase, match["count"].words, match["kind"].words, scene)
    if (match := phrase.match(_BY_VIEW)) and not (match["which"].words == "那" and match["kind"].words):
        count = match["count"].words
        wanted = None if count == "几" or "些" in phrase.words else number(count or "1")
        return Items(in_view=wanted, kind=match["kind"].words)
    is_in_view = scene.topic == "items" and phrase.match("这[张份].{1,5}|这条(?:通知|短信|消息)")
    return _described(phrase) or (Items() if is_in_view else None)


def query_of(description: Sentence) -> tuple[str, str]:
    """上个月在盒马买的发票 as the words to search for, and the period."""
    words, period = _without_period(description.words)
    pauses = {description.words[:position] for position in description.pauses()} if not period else set()
    words = "".join(f" {each}" if words[:at] in pauses else each for at, each in enumerate(words))
    terms = [term for piece in words.split() for term in _GRAMMAR_WORDS.sub(" ", piece).split()]
    # 打车发票 is seldom written as one word on the invoice.
    terms = [part for term in terms for part in re.sub(f"(?<=..){KIND}$", r" \g<0>", term).split()]
    return " ".join(terms), period


def _without_period(words: str) -> tuple[str, str]:
    rest = past.without_date(words)
    if rest == words:
        return words, ""
    start = next(at for at, (one, other) in enumerate(zip(words, rest, strict=False)) if one != other)
    end = len(words) - len(rest[start + 1 :])
    if words[end:] != rest[start + 1 :]:
        return words, ""
    return rest, words[start:end]


def _numbered(words: str) -> Items | None:
    """A bare Chinese numeral, as in 删了一, is no item's number."""
    if not re.search(f"[0-9#号]|{MEMO}", words):
        return None
    numbers: list[int] = []
    for joint, written in re.findall(f"([到至~-]?)(?:编号|第|#)?({_NUMBER})", words):
        value = number(written)
        if joint and not 0 < value - numbers[-1] <= MOST_IN_A_RANGE:
            return None
        numbers += range(numbers[-1] + 1, value + 1) if joint else [value]
    return Items(numbers=tuple(numbers))


def _newest(phrase: Sentence, count: str, kind: str, scene: Scene) -> Items | None:
    """刚才那个 may as well be a reminder, and 最近的发票 any number of them."""
    if not phrase.has(f"张|{PICTURE}|{KIND}|[发传存拍截]") and scene.topic != "items":
        return None
    if phrase.has("最近") and not phrase.has("[张个份]"):
        return _described(phrase)
    if count == "几" or phrase.has("些"):
        return Items(in_view=None)
    wanted = number(count or "1")
    if phrase.has("刚才|刚刚|上面|前面") and not kind and not phrase.has("[发传存拍截]的|[发传]给?你"):
        return Items(in_view=wanted)
    return Items(latest=wanted, kind=kind)


def _described(phrase: Sentence) -> Items | None:
    if phrase.has("(?<![0-9月])[0-9]+号|[那这][些两几]"):  # a day or a number; any number of items
        return None
    query, period = query_of(Sentence.of(re.sub(f"的?(?:[那这][条个])?{MEMO}$", "", phrase.typed)))
    is_an_item = phrase.has(f"(?:[那这][张份]|{KIND}|{PICTURE}|{MEMO})$")
    count = None if phrase.has("所有|全部") else 1
    return Items(in_view=count, query=query, period=period) if is_an_item and (query or period) else None
