"""`kairos doctor`: every check, each as soon as it is done."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from kairos.config import Home
from kairos.errors import explain
from kairos.upkeep import home_checks
from kairos.upkeep.findings import Check, Finding


def examine(home: Home, open_rest: Callable[[], list[Check]], *, fix: bool) -> Iterator[tuple[str, Finding]]:
    """`open_rest` opens Kairos, and is called only if the settings and the database allow it."""
    basics = [each for check in home_checks.foundations(home) for each in _run(check, fix)]
    yield from basics
    for check in home_checks.housekeeping(home):
        yield from _run(check, fix)
    if any(finding.level == "problem" for _, finding in basics):
        yield "其余", Finding("advice", "要等设置和数据库正常了才能查。处理后再运行一次 kairos doctor。")
        return
    rest: list[Check] = []

    def opening() -> list[Finding]:
        rest.extend(open_rest())
        return []

    yield from _run(Check("启动", opening, "asked"), fix)
    for check in rest:
        yield from _run(check, fix)


def _run(check: Check, fix: bool) -> Iterator[tuple[str, Finding]]:
    """A repair counts only if a second look no longer finds the fault."""
    findings = check.run()
    if fix and (repairs := [each.fix for each in findings if each.fix]):
        try:
            for repair in repairs:
                repair()
        except OSError as error:
            yield check.name, Finding("problem", f"没能修复：{explain(error)}")
        findings = check.run()
        if findings and not any(each.fix or each.is_loss or each.level == "problem" for each in findings):
            findings[-1] = replace(findings[-1], text=f"已处理。{findings[-1].text}")
    yield from ((check.name, each) for each in findings)
