"""Text as searchable terms: pairs of Chinese characters, and words of other scripts. No dictionary.

One wrong character spoils two pairs and leaves the rest, which gets a phrase past a slip of OCR.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from kairos.text.folding import fold
from kairos.text.patterns import regex

ENOUGH = 0.5
"""The `fit` from which a text answers the question."""
LINES_CACHED = 8192
"""A memory's lines are gone through in order, so a cache that is smaller than the memory never hits."""

_HAN = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_LETTERS = f"[^\\W_{_HAN}]+"
_RUN = regex(f"([{_HAN}]+)|({_LETTERS})")
# With the marks that belong to a word: ¥3,680.00, wi-fi, c++.
_WRITTEN_RUN = regex(f"([{_HAN}]+)|([¥$€£]?{_LETTERS}(?:[-_.,]{_LETTERS})*[+#]*)")
_GRAMMAR = (
    "为什么|什么|怎么样|怎么|哪里|哪儿|哪个|哪些|多少|是不是|有没有|那个|这个|那么|一下|一个|请问"
    "|我们|你们|他们|[的了吗呢吧啊呀嘛是我你他她它这那哪谁啥在]"
)
_EMPTY_IN_A_STATEMENT = regex(f"主人|用户|{_GRAMMAR}")
_EMPTY_IN_A_QUESTION = regex(
    "(?:帮我|给我)?(?:找一?[下找]|搜一?[下索]|查一下|看一下)|帮我|告诉我?|[这那哪]一?[张个份段条些篇次种家天]|什么时候"
    f"|多久|几[号点楼层]?|上次|之前|以前|刚才|来着|好像|关于|有关|相关|记[得过的]|存[过的]|便签|咱们?|叫|{_GRAMMAR}"
)
_EMPTY_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """a about after all also am an and any are as at be been before being both but by can could d did do
        does doing for from had has have he her hers him his how i if in into is it its just ll m me my of on
        or our re s she should so some t than that the their them then there these they this those to too us
        ve very was we were what when where which while who whom whose why will with would you your""",
    )
)
_GENERIC = regex("密码|号码|电话|手机号?|地址|时间|日期|生日|名字|位置|号")
_LONGEST_QUESTION = 500


@dataclass(frozen=True)
class Piece:
    """A pair of characters, a character that stands alone, or a word."""

    text: str
    places: range
    """Which of the question's characters it stands for. A word takes two places, like a pair."""
    is_word: bool = False


def squeezed(text: str) -> str:
    """The text without case, width, spaces or punctuation, save the marks that tell C from C++ and C#."""
    return "".join(re.findall(r"[^\W_]+|(?<=[a-z+])[+#]|(?<=\d)\.(?=\d)", fold(text)))


def subject(question: str) -> str:
    """Folded, with blanks for the words that only ask. Among Chinese, `it` and `a` are names."""
    words = fold(question[:_LONGEST_QUESTION])
    if words.isascii():
        return _WRITTEN_RUN.sub(lambda word: " " if word[0] in _EMPTY_ENGLISH else word[0], words)
    return _EMPTY_IN_A_QUESTION.sub(" ", words)


def pieces(words: str) -> list[Piece]:
    """Of a folded text from which the empty words are gone."""
    return list(_cut(_WRITTEN_RUN, words))


def fit(question: str, text: str) -> float:
    """The share of the question's subject that the text holds. 密码 alone does not answer 邮箱密码."""
    words, text = subject(question), squeezed(text)
    particular = pieces(_GENERIC.sub(" ", words))
    return _covered(pieces(words), text) if not particular or _covered(particular, text) else 0.0


def coverage(part: str, whole: str) -> float:
    """Like `share`, by characters: 吃芒果会过敏 covers most of 对芒果过敏, with half of its pairs."""
    wanted = pieces(_stated(part))
    return _covered(wanted, squeezed(whole)) if not all(each.is_word for each in wanted) else 0.0


def indexed(text: str) -> list[str]:
    """What the memory's index holds of a text, which is stored: each character too."""
    found: list[str] = []
    for han, word in _RUN.findall(fold(text)):
        found += [*han, *_pairs(han)] if han else [word] if word not in _EMPTY_ENGLISH else []
    return found


def sought(text: str) -> list[str]:
    """The distinct terms that carry a text's meaning."""
    return list(dict.fromkeys(indexed(_stated(text))))


@lru_cache(LINES_CACHED)
def gist(text: str) -> frozenset[str]:
    """The words and character pairs of a text; a single character counts only where it stands alone."""
    return frozenset(each.text for each in _cut(_RUN, _stated(text))) - _EMPTY_ENGLISH


def share(part: str, whole: str) -> float:
    """How much of `part` is found in `whole`, from 0 to 1."""
    wanted, text = gist(part), fold(whole)
    found = [term for term in wanted if term in (gist(whole) if term.isascii() else text)]
    return len(found) / len(wanted) if wanted else 0.0


def likeness(one: str, other: str) -> float:
    return min(share(one, other), share(other, one))


def _stated(text: str) -> str:
    return _EMPTY_IN_A_STATEMENT.sub(" ", fold(text))


def _cut(runs: re.Pattern[str], words: str) -> Iterator[Piece]:
    place = 0
    for han, word in runs.findall(words):
        if word:
            yield Piece(word, range(place, place + 2), is_word=True)
        else:
            for at, text in enumerate(_pairs(han) or [han], place):
                yield Piece(text, range(at, at + len(text)))
        place += len(han) or 2


def _covered(wanted: list[Piece], text: str) -> float:
    places = {place for each in wanted if squeezed(each.text) in text for place in each.places}
    return len(places) / wanted[-1].places.stop if places else 0.0


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
