"""The spellings that a search takes for one: characters that look alike, `3,680.00`, `Wi-Fi`, dates."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from kairos.archive.search.dates import WrittenDate, date_in
from kairos.text.folding import fold
from kairos.text.patterns import regex

# Each pair is a character that folding leaves alone, and the one that it looks like.
_LOOKALIKES = (
    # PDF fonts often map a character to its twin in the block of radicals.
    " ⺁厂 ⺅亻 ⺇几 ⺉刂 ⺊卜 ⺌小 ⺎兀 ⺒巳 ⺓幺 ⺖忄 ⺘扌 ⺜日 ⺝月 ⺠民 ⺡氵 ⺣灬 ⺧牛 ⺨犭 ⺩王 ⺬示"
    " ⺭礻 ⺮竹 ⺰纟 ⺶羊 ⺷羊 ⺼月 ⺽臼 ⺾艹 ⻁虎 ⻂衤 ⻃西 ⻄西 ⻅见 ⻆角 ⻇角 ⻈讠 ⻉贝 ⻊足 ⻋车 ⻌辶"
    " ⻏阝 ⻐钅 ⻑长 ⻒长 ⻓长 ⻔门 ⻖阝 ⻗雨 ⻘青 ⻙韦 ⻚页 ⻛风 ⻜飞 ⻝食 ⻞食 ⻠饣 ⻡首 ⻢马 ⻣骨 ⻤鬼"
    " ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻪黾 ⻫齐 ⻬齐 ⻭齿 ⻮齿 ⻯龙 ⻰龙 ⻱龟 ⻲龟"
    # Variants, kana and strokes.
    " 靑青 戸户 黒黑 説说 ロ口 カ力 エ工 タ夕 ト卜 ニ二 ハ八 ー一 ㄧ一 ㇐一 ○〇 ◯〇"
    # Cyrillic and Greek, after case folding.
    " аa вb еe кk мm нh оo рp сc тt уy хx ѕs іi јj αa βb εe ζz ηh ιi κk νn οo ρp τt υy χx"
    " ‐- ‒- –- —- ―- −- ─- ‘' ’' ′' “\" ”\" ・· •· ‧· ∙· ∶: ⁄/ ∕/ 〜~ ∼~"
)
_AS_LOOKALIKE = {ord(pair[0]): pair[1] for pair in _LOOKALIKES.split()}
# OCR adds and drops spaces, and breaks lines in mid-word, so blanks never count. Nor does what is invisible.
_BLANKS = regex(
    r"[\s\x00-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\ud800-\udfff"
    r"\U000e0100-\U000e01ef]+"
)
_ACCENTED = regex("[\u00c0-\u024f\u1e00-\u1eff\u3040-\u30ff]+")
_SEPARATOR = regex(r"(?<=\d),(?=\d{3})|(?<=[a-z0-9])-(?=[a-z0-9])")
_AMOUNT = regex(r"[¥$€£]?(\d+)(?:\.(\d*?)0*)?[元块]?")
_CONTEXT = 24


def squeeze(text: str) -> str:
    """Each character is changed alone, so a substring's result is a substring of the whole's."""
    # macOS writes é as two characters.
    decomposed = _ACCENTED.sub(lambda run: unicodedata.normalize("NFD", run[0]), fold(text))
    return _BLANKS.sub("", decomposed.translate(_AS_LOOKALIKE))


def joined(squeezed: str) -> str:
    """Without the commas in a number and the hyphens in a word."""
    return _SEPARATOR.sub("", squeezed)


def respellings(squeezed: str) -> Iterator[str]:
    """The stretches round each such mark, joined. They are indexed beside the text."""
    start = end = 0
    for mark in _SEPARATOR.finditer(squeezed):
        if mark.start() - _CONTEXT > end:
            if end:
                yield joined(squeezed[start:end])
            start = mark.start() - _CONTEXT
        end = mark.end() + _CONTEXT
    if end:
        yield joined(squeezed[start:end])


@dataclass(frozen=True)
class Term:
    """One squeezed word of a query."""

    text: str

    @cached_property
    def forms(self) -> tuple[str, ...]:
        """An indexed text that holds the term has one of these in it."""
        dates = self._date.forms if self._date else ()
        return tuple(dict.fromkeys([self.text, self._amount or joined(self.text), *dates]))

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Finds it in a squeezed text, in any of its spellings."""
        spellings = [re.escape(self.text), _with_separators(joined(self.text))]
        if self._amount:
            spellings.append(rf"(?<![\d.]){_with_separators(self._amount)}{self._zeros}(?!\d|[.,]\d)")
        if self._date:
            spellings.append(self._date.pattern)
        return re.compile("|".join(spellings))

    def count(self, indexed: str) -> int:
        found = indexed.count(self.text) or indexed.count(joined(self.text))
        return found or (len(self.pattern.findall(indexed)) if self._amount or self._date else 0)

    @cached_property
    def _date(self) -> WrittenDate | None:
        return date_in(self.text)

    @cached_property
    def _amount(self) -> str:
        """The bare number, if the term is one with a currency or with zeros at its end."""
        if not (amount := _AMOUNT.fullmatch(joined(self.text))):
            return ""
        bare = f"{amount[1]}.{amount[2]}" if amount[2] else amount[1]
        return "" if bare == amount[0] else bare

    @property
    def _zeros(self) -> str:
        return "0*" if "." in self._amount else r"(?:\.0+)?"


def _with_separators(text: str) -> str:
    return "".join(
        ("[-,]?" if at and text[at - 1 : at + 1].isascii() else "") + re.escape(each)
        for at, each in enumerate(text)
    )
