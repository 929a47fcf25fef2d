"""The score card and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from kairos.evaluation.scenarios import Scenario

GROUP_MARK = 0.75
TOTAL_MARK = 0.85


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    faults: Sequence[str]

    def __str__(self) -> str:
        heading = f"{'✗' if self.faults else '✓'} {self.scenario.group}：{self.scenario.name}"
        return "\n    ".join([heading, *self.faults])


@dataclass(frozen=True)
class Card:
    results: Sequence[Result]

    @property
    def passed(self) -> bool:
        """Each group has its own mark: a model that does nothing leaves no junk in the memory either."""
        groups = self._groups().values()
        return _share(self.results) >= TOTAL_MARK and all(_share(each) >= GROUP_MARK for each in groups)

    def __str__(self) -> str:
        rows = self._groups() | {"合计": list(self.results)}
        lines = [f"{name:　<4}  {_count(each):>2}/{len(each)}" for name, each in rows.items()]
        verdict = "通过，这个模型够用" if self.passed else "不通过，建议换一个模型"
        return "\n".join(
            [*lines, f"结论：{verdict}（要求每组至少 {GROUP_MARK:.0%}，合计至少 {TOTAL_MARK:.0%}）。"]
        )

    def _groups(self) -> dict[str, list[Result]]:
        groups: dict[str, list[Result]] = {}
        for result in self.results:
            groups.setdefault(result.scenario.group, []).append(result)
        return groups


def _count(results: Sequence[Result]) -> int:
    return sum(not each.faults for each in results)


def _share(results: Sequence[Result]) -> float:
    return _count(results) / len(results)
