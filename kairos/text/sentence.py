"""A message as the patterns see it: folded, and without punctuation, fillers or courtesies."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

from kairos.text.folding import fold, folded_in_place
from kairos.text.patterns import regex

_MARKS = frozenset("#-~:./+")
"""These mean something between two digits or letters, as in 7:30."""
_NUMERALS = "零一二两三四五六七八九十"
_NOISE = regex(r"\[[一-鿿a-z]{1,8}\]|呃+|嗯+|(?:那个){2,}|(?<![^\W_])(?:额+|emm+)(?![^\W_])")
_PAUSE = regex(r"[\s,。;!?…:]|\.{2}")
_OPENING = regex(
    r"(?:那个?(?:什么|啥)|我跟你[说讲]|是这样的?|那个(?![图截照文待闹删放移挪发改不]|提醒(?!我|[一下]))|那就|那么|那(?=[你我帮把给麻请再先明今后以记找撤取])"
    r"|[哎唉诶欸哦噢喔啊呀嘿喂嗨哈]|对了|好的|好吧|行吧|ok(?![a-z])|hi(?![a-z])|hello|你好|您好|在吗|在不在|早上好"
    r"|kairos|小?助[手理]|亲爱的|亲(?=[帮麻请把])|不好意思|打扰一?下|谢谢(?=[帮麻请把再])|辛苦你?(?=[帮把])"
    r"|就是说?|然后呢?|还有(?![什啥哪几多没])|另外|顺便|并且|接着|赶紧|快点?(?=[帮把给])|直接"
    r"|麻烦你?(?:一下)?|劳驾|拜托你?|请问|请你?(?![假客])|能不能|可不可以|能否|(?:可以|能)(?=[帮给替把麻请])"
    r"|我(?:想|要|需要)(?:让|请|麻烦)你|我(?:想要?|要|需要)(?=[把找查搜看设加删取撤定])"
    r"|[你您](?=[帮给替把先再就记]|(?:能|可以)[帮给把不]|可不)|[帮替]我(?![们妈爸])|给我|帮忙|帮(?=[找查搜记把设])"
    r"|[再也先就](?=[帮给替把麻请加记找设定删])|please)*+"
)
_CLOSING = regex(
    r"(?:谢谢[你您]?(?:的?提醒)?[了啦]?|多谢|感谢|谢[了啦]|辛苦你?[了啦]|麻烦你?[了啦]|拜托[了啦]|thanks|thx|please"
    r"|好[吗么嘛不]|好不好|可以[吗么嘛不]|行[吗么嘛不]|行不行|成吗|ok吗|就(?:行|好|可以)了?"
    r"|(?<![酒网贴水清])吧|(?<!干)嘛|[啊呀哈哦噢喔哟呗哇]|(?<!一)下下)$"
)
_MAY_YOU = regex("(?:请问)?你?(?:能|可以)(?:麻烦你?)?[帮给替把]")


@dataclass(frozen=True)
class Sentence:
    text: str
    """The whole message, as typed."""
    words: str
    """What the patterns match. Two numbers or Latin words keep one space between them."""
    origins: tuple[int, ...]
    """For each character of `words`, its position in `text`."""

    @classmethod
    def of(cls, text: str) -> "Sentence":
        folded = _NOISE.sub(lambda noise: "\0" * len(noise[0]), folded_in_place(text))
        kept: list[tuple[str, int]] = []
        for position, character in enumerate(folded):
            if not _is_word(folded, position):
                continue
            if kept and kept[-1][1] < position - 1 and _would_merge(kept[-1][0], character):
                kept.append((" ", position - 1))
            kept.append((character, position))
        return cls(text, "".join(each for each, _ in kept), tuple(position for _, position in kept))

    def match(self, *patterns: str) -> "Match | None":
        """The first pattern that the whole sentence fits."""
        found = (re.fullmatch(pattern, self.words) for pattern in patterns)
        return next((Match(self, each) for each in found if each), None)

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.words))

    def part(self, start: int, end: int | None = None) -> "Sentence":
        return Sentence(self.text, self.words[start:end], self.origins[start:end])

    def without_opening(self) -> "Sentence":
        opening = _OPENING.match(self.words)
        rest = self.part(opening.end() if opening else 0)
        return rest.part(1) if rest.words.startswith(" ") else rest

    def trimmed(self) -> "Sentence":
        """Without 麻烦你 before it or 谢谢 after it."""
        rest = self.without_opening()
        if rest.words.endswith("吗") and _MAY_YOU.match(self.words):
            rest = rest.part(0, len(rest.words) - 1)
        while closing := _CLOSING.search(rest.words, max(0, len(rest.words) - 8)):
            rest = rest.part(0, len(rest.words[: closing.start()].rstrip()))
        return rest

    @property
    def typed(self) -> str:
        """As the owner typed it, with the quotation marks and brackets that belong to it."""
        if not self.words:
            return ""
        start, end = self.origins[0], self.origins[-1] + 1
        if start and _is_unpaired(self.text[start:end], self.text[start - 1]):
            start -= 1
        following = self.text[end : end + 1]
        if following and (following in "%％℃°+" or _is_unpaired(self.text[start:end], following)):
            end += 1
        return " ".join(re.sub("呃+|嗯+", "", self.text[start:end]).split())

    @property
    def after(self) -> str:
        """The folded text that follows it in the message."""
        return fold(self.text[self.origins[-1] + 1 :]) if self.words else ""

    def pauses(self) -> list[int]:
        """The positions in `words` that follow a comma, a space or the like."""
        found = []
        for position, (earlier, origin) in enumerate(pairwise(self.origins), 1):
            if _PAUSE.search(fold(self.text[earlier + 1 : origin])) or (
                self.words[position] == " " and self.text[origin] in ",，。;；\n"
            ):
                found.append(position)
        return found


@dataclass(frozen=True)
class Match:
    sentence: Sentence
    found: re.Match[str]

    def __getitem__(self, group: str) -> Sentence:
        """Empty for a group that took no part, or that this pattern does not have."""
        start, end = self.found.span(group) if self.found.groupdict().get(group) else (0, 0)
        return self.sentence.part(start, end)


def _is_word(folded: str, position: int) -> bool:
    character, before, after = folded[position], folded[position - 1 : position], folded[position + 1 :][:1]
    if character == "#":
        return True
    if character in _MARKS:
        return all(each.isascii() and each.isalnum() for each in (before, after))
    return unicodedata.category(character)[0] in "LN"


def _would_merge(one: str, other: str) -> bool:
    are_numerals = one in _NUMERALS and other in _NUMERALS
    return are_numerals or ((one + other).isascii() and "#" not in one + other)


def _is_unpaired(text: str, mark: str) -> bool:
    for opening, closing in ("“”", "‘’", "「」", "《》", "【】", "（）", "()"):
        if mark in (opening, closing):
            other = closing if mark == opening else opening
            return text.count(other) > text.count(mark)
    return mark == '"' and text.count(mark) % 2 == 1
