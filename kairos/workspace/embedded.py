"""The shell commands inside other things: a Makefile, a `package.json`, a program's strings."""

import json
import re
from collections.abc import Iterable

from kairos.text.patterns import regex

_RULE = regex(r"(?m)^([^\s:=#][^:=\n]*)::?(?!=)(.*)((?:\n(?:[\t#].*|$))*)")
_SPAWNS = regex(r"\b(system|popen|subprocess|child_process|exec\w*|spawn\w*)\b")
_LITERAL = regex(r'''"""(.*?)"""|\'\'\'(.*?)\'\'\'|"([^"\n]*)"|'([^'\n]*)'|`([^`]*)`''', re.DOTALL)
_ARGUMENT_LIST = regex(r"""(?:["'][^"'\n]*["']\s*,[\s\[]*){1,20}["'][^"'\n]*["']""")


def in_makefile(text: str, goals: Iterable[str]) -> list[str]:
    """The recipes of the goals, or of the first rule, and of whatever those depend on."""
    rules = _RULE.findall(text.replace("\\\n", " ").replace("$(RM)", "rm"))
    first = [names for names, _, _ in rules if not names.startswith(".")][:1]
    wanted = {each for each in goals if "=" not in each} or set(" ".join(first).split())
    recipes = []
    while reached := [rule for rule in rules if wanted & set(rule[0].split())]:
        rules = [rule for rule in rules if not wanted & set(rule[0].split())]
        for _, needs, recipe in reached:
            wanted |= set(needs.split())
            recipes.append(re.sub(r"(?m)^\t[@+-]*", "", recipe))
    return recipes


def in_package(text: str, names: Iterable[str]) -> list[str]:
    try:
        scripts = dict(json.loads(text)["scripts"])
    except (ValueError, LookupError, TypeError):
        return []
    return [str(scripts.get(hook + name, "")) for name in names for hook in ("pre", "", "post")]


def in_program(code: str) -> list[str]:
    """If it starts processes at all, any string or list of strings in it may be a command."""
    if not _SPAWNS.search(code):
        return []
    lists = (" ".join(_literals(each)) for each in _ARGUMENT_LIST.findall(code))
    return list(dict.fromkeys([*_literals(code), *lists]))


def _literals(code: str) -> list[str]:
    return ["".join(groups) for groups in _LITERAL.findall(code)]
