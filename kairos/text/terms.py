"""Text as searchable terms: pairs of Chinese characters, and words of other scripts. No dictionary."""

import re
from functools import lru_cache

from kairos.text.folding import fold

_HAN = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_RUN = re.compile(f"([{_HAN}]+)|([^\\W_{_HAN}]+)")
_EMPTY_CHINESE = re.compile(
    "为什么|什么|怎么样|怎么|哪里|哪儿|哪个|哪些|多少|是不是|有没有|那个|这个|那么|一下|一个|请问"
    "|我们|你们|他们|主人|用户|[的了吗呢吧啊呀嘛是我你他她它这那哪谁啥在]"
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


def squeezed(text: str) -> str:
    """The text without case, width, spaces or punctuation, save the marks that tell C from C++ and C#."""
    return "".join(re.findall(r"[^\W_]+|(?<=[a-z+])[+#]|(?<=\d)\.(?=\d)", fold(text)))


def indexed(text: str) -> list[str]:
    found: list[str] = []
    for han, word in _RUN.findall(fold(text)):
        found += [*han, *_pairs(han)] if han else [word] if word not in _EMPTY_ENGLISH else []
    return found


def sought(text: str) -> list[str]:
    """The distinct terms that carry a text's meaning."""
    return list(dict.fromkeys(indexed(_EMPTY_CHINESE.sub(" ", fold(text)))))


@lru_cache(maxsize=1024)
def gist(text: str) -> frozenset[str]:
    """The words and character pairs of a text; a single character counts only where it stands alone."""
    runs = _RUN.findall(_EMPTY_CHINESE.sub(" ", fold(text)))
    terms = (term for han, word in runs for term in _pairs(han) or [han or word])
    return frozenset(terms) - _EMPTY_ENGLISH


def share(part: str, whole: str) -> float:
    """How much of `part` is found in `whole`, from 0 to 1."""
    wanted, text = gist(part), fold(whole)
    found = [term for term in wanted if term in (gist(whole) if term.isascii() else text)]
    return len(found) / len(wanted) if wanted else 0.0


def coverage(part: str, whole: str) -> float:
    """Like `share`, by characters: 吃芒果会过敏 covers most of 对芒果过敏, with half of its pairs."""
    runs = [han for han, _ in _RUN.findall(_EMPTY_CHINESE.sub(" ", fold(part))) if han]
    text = fold(whole)
    covered = {each for run in runs for pair in _pairs(run) if pair in text for each in pair}
    return len(covered) / len(set(squeezed(_EMPTY_CHINESE.sub(" ", fold(part))))) if covered else 0.0


def likeness(one: str, other: str) -> float:
    return min(share(one, other), share(other, one))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
