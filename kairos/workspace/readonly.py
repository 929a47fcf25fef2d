"""Must we ask? Only a command known to change nothing runs unasked, and the sandbox holds it to that."""

import re
from collections.abc import Sequence

from kairos.text.patterns import regex
from kairos.workspace.syntax import parse

_READERS = """
    basename cal cat cd cmp column comm cut df diff dirname du echo egrep expand false fgrep fold grep head
    hexdump id join jq ls md5sum nl nproc od paste pwd readlink realpath rev seq sha1sum sha256sum sha512sum
    stat strings tac tail tr true uname wc which whoami
"""
_ALWAYS = frozenset(_READERS.split())
# Readers too, but for the arguments that match. Long options may be abbreviated.
_UNLESS = {
    "date": r"-\w*s|--s|\d{8}",
    "file": r"-\w*C|--co",
    "find": r"-(delete|exec|ok|fprint|fls)",
    "iconv": r"-\w*o|--o",
    "printf": r"-v",
    "rg": r"--pre|--hostname-bin",
    "sort": r"-\w*o|--o|--co",
    "tree": r"-\w*[oR]",
}
_GIT_READERS = ("status", "log", "diff", "show", "blame", "ls-files", "rev-parse", "shortlog")
_PRINT_LINES = regex(r"(\d+|\$)(,(\d+|\$))?p")


def is_read_only(text: str) -> bool:
    script = parse(text)
    return (
        script.plain
        and bool(script.commands)
        and all(target == "/dev/null" for target in script.writes)
        and not any(source.startswith(("/dev/tcp", "/dev/udp")) for source in script.reads)
        and all(each.words and _only_reads(each.words[0], each.words[1:]) for each in script.commands)
    )


def _only_reads(name: str, arguments: Sequence[str]) -> bool:
    if name in _UNLESS:
        return not any(re.match(_UNLESS[name], each) for each in arguments)
    operands = [each for each in arguments if each == "-" or not each.startswith("-")]
    match name, *arguments:
        case "git", action, *rest:
            return action in _GIT_READERS and not any(re.match("--ou|--ext", each) for each in rest)
        case "sed", "-n", lines, *_:
            return bool(_PRINT_LINES.fullmatch(lines)) and len(operands) == len(arguments) - 1
        case "uniq", *_:
            # Its second file is the output, and a pattern may name two.
            return len(operands) < 2 and not any(re.search(r"[*?[]|^--$", each) for each in arguments)
    return name in _ALWAYS
