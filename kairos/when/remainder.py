"""A sentence from which the words that have been understood are cut, one after another."""

import re
from collections.abc import Callable

from kairos.text.folding import folded_in_place
from kairos.when import grammar
from kairos.when.clocks import PERIOD, UNNAMED_CLOCK
from kairos.when.future import one_line

PAUSE = "[ ,.。;!、()]"
CLAUSE_START = f"(?:^|(?<={PAUSE}))"
CLAUSE_END = f"(?:就?(?:行|好|可以|够)了?|即可)?[吧啊呀哈哦了]?(?=$|{PAUSE})"
REMIND = "(?:提醒|叫醒?|喊|催|通知)"
CONDITION_END = (
    f"(?:{CLAUSE_END}|(?=的?(?:每|天天|工作日)|[都就从到除共]|连续|记得"
    f"|{REMIND}|{PERIOD}|[早晚]?{UNNAMED_CLOCK}))"
)
"""What may follow a condition such as 连续7天. Before other words it may be a part of the subject."""


class Remainder:
    def __init__(self, text: str) -> None:
        self.text = one_line(text)
        self.folded = folded_in_place(self.text)

    def phrases(self) -> list[grammar.Phrase]:
        return list(grammar.phrases(self.folded))

    def take(
        self, pattern: str, where: Callable[[re.Match[str]], object] = lambda match: True
    ) -> re.Match[str] | None:
        """Cut the first match that `where` accepts."""
        if match := next(filter(where, re.finditer(pattern, self.folded)), None):
            self.cut(*match.span())
        return match

    def cut(self, start: int, end: int, put: str = "") -> None:
        """A clause that is cut whole takes its brackets, or one of its commas, along."""
        before, after = self.folded[:start][-1:], self.folded[end : end + 1]
        if not put and (before, after) == ("(", ")"):
            start, end = start - 1, end + 1
        elif not put and re.fullmatch("[ ,;。]{2}", before + after):
            end += 1
        self.text = self.text[:start] + put + self.text[end:]
        self.folded = self.folded[:start] + put + self.folded[end:]
