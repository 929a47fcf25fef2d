"""May it run? Follows a command into its wrappers and scripts, and refuses what no approval allows.

No refusal quotes a script: its text is foreign, and a refusal reaches the model as Kairos's own words.
"""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice, pairwise, takewhile
from pathlib import Path

from kairos.errors import Refusal
from kairos.text.patterns import regex
from kairos.workspace.destructive import harm_of_code, harm_of_command, harm_of_writing, program
from kairos.workspace.embedded import in_makefile, in_package, in_program
from kairos.workspace.places import Places, real
from kairos.workspace.syntax import Command, parse
from kairos.workspace.texts import plain

LARGEST_SCRIPT = 2**19
_DEEPEST = 8
_MOST_FOLDERS = 16
_MOST_MATCHES = 200

_WRAPPERS = regex(
    "env|command|builtin|exec|nohup|time|timeout|nice|ionice|stdbuf|setsid|flock|xargs|parallel|busybox|"
    "uv|poetry|npx|coproc"
)
_EVALUATORS = regex("eval|trap|watch|cmd|powershell|pwsh")
_SHELLS = regex(r"(ba|da|z|k|a|fi)?sh|source|\.")
_INTERPRETERS = regex(r"python[\d.]*|py|node|deno|bun|perl|ruby|php")
_SWITCH = regex(r"-|\d[\d.]*[smhd]?$|\w+=|(run|exec)$")
_SUBSTITUTION = regex(r"[$<]\(|`")
_CODE_FILE = regex(r".*\.(py|[cm]?js|ts|pl|rb|php)", re.IGNORECASE)
_UNSEEN_SCRIPT = "从管道或别的命令得来的脚本没法事先检查，没有运行。先把它存成文件，再运行那个文件。"


def screen(text: str, places: Places) -> None:
    _Screening(places).shell(text, 0)


class _Screening:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._folders = [places.workspace]
        """Every folder that the command may be in by now."""
        self._written: set[str] = set()
        self._seen: set[tuple[Path, tuple[str, ...]]] = set()

    def shell(self, text: str, depth: int, *, guessed: bool = False) -> None:
        """`guessed` text is a string in a program, which may be no command at all."""
        if depth > _DEEPEST:
            raise Refusal("命令或脚本嵌套太深，看不清会做什么，没有运行。请写得直接一些。")
        script = parse(text)
        _refuse("会无限复制进程" if script.forks_itself else None, depth)
        self._written |= set(script.writes) - {"/dev/null"}
        for target in script.writes:
            _refuse(harm_of_writing(target), depth)
        for command in script.commands:
            for words in _unwrapped(command.words):
                _refuse(harm_of_command(words), depth)
            if not guessed and command.words[:1] not in (("echo",), ("printf",)):
                for word in command.words[1:]:
                    self._guard_argument(word)
            for words in _unwrapped(command.words):
                self._follow(Command(words, command.fed, command.piped), script.reads, depth + 1, guessed)
        for target in () if guessed else (*script.reads, *script.writes):
            self._guard_redirection(target)

    def _follow(self, command: Command, reads: Sequence[str], depth: int, guessed: bool) -> None:
        first, *arguments = command.words
        name = program(first)
        operands = _operands(arguments)
        if name in ("cd", "pushd") and operands:
            entered = [path for path in self._paths(operands[0]) if os.path.isdir(path)]  # noqa: PTH112
            self._folders = list(dict.fromkeys([*entered, *self._folders]))[:_MOST_FOLDERS]
        elif _EVALUATORS.fullmatch(name):
            line = " ".join(dropwhile(re.compile(r"-|/\w$|[\d.]+$").match, arguments))
            if not guessed and _SUBSTITUTION.match(line):
                raise Refusal(_UNSEEN_SCRIPT)
            self.shell(line, depth, guessed=guessed)
        elif name in ("make", "npm", "pnpm", "yarn"):
            for recipe in self._recipes(name, arguments):
                self.shell(recipe, depth, guessed=True)
        elif _SHELLS.fullmatch(name) or _INTERPRETERS.fullmatch(name):
            from_pipe = command.piped and not command.fed and (not operands or {"-s", "-"} & {*arguments[:1]})
            if not guessed and (from_pipe or (operands and _SUBSTITUTION.match(operands[0]))):
                raise Refusal(_UNSEEN_SCRIPT)
            self._interpreted(command, reads, depth)
        elif "/" in first or _CODE_FILE.fullmatch(first) or name.endswith((".bat", ".cmd")):
            for text in self._scripts(first):
                is_code = _INTERPRETERS.search(text.partition("\n")[0]) and text.startswith("#!")
                (self._code if is_code or _CODE_FILE.fullmatch(first) else self.shell)(text, depth)

    def _interpreted(self, command: Command, reads: Sequence[str], depth: int) -> None:
        is_shell, arguments = _SHELLS.fullmatch(program(command.words[0])), command.words[1:]
        check = self.shell if is_shell else self._code
        operands = _operands(arguments)
        inline = r"-\w*c\w*" if is_shell else r"-[a-zA-Z]*[ceEpr]|--eval"
        texts = [after for flag, after in pairwise(arguments) if re.fullmatch(inline, flag)]
        texts += operands[:1] if texts else []
        modules = [f"{each.replace('.', '/')}.py" for each in operands[:1]]
        files = self._script_among(modules if "-m" in arguments[:2] else [*operands, *reads])
        for text in filter(None, dict.fromkeys((*texts, command.fed, *files))):
            check(text, depth)

    def _recipes(self, name: str, arguments: Sequence[str]) -> Iterator[str]:
        """A recipe may call its own tool again, so each goal is followed once."""
        given = {after for flag, after in pairwise(arguments) if flag in ("-f", "-j")}
        goals = tuple(each for each in _operands(arguments) if each not in given)
        files = (*given, "GNUmakefile", "makefile", "Makefile") if name == "make" else ("package.json",)
        for file in files:
            for text in self._scripts(file, goals):
                yield from (in_makefile if name == "make" else in_package)(text, goals)

    def _code(self, code: str, depth: int) -> None:
        code = re.sub(r"(?m)^[ \t]*(#|//).*", "", code)
        _refuse(harm_of_code(code), depth)
        for candidate in in_program(code):
            self.shell(candidate, depth, guessed=True)

    def _script_among(self, words: Sequence[str]) -> list[str]:
        """The first word that names a file is the script, and the rest are its data."""
        for word in words:
            if any(map(os.path.isfile, self._paths(word))) or self._is_written(word):
                return list(self._scripts(word))
        return []

    def _is_written(self, word: str) -> bool:
        return any(Path(each).name == Path(word).name for each in self._written)

    def _scripts(self, word: str, goals: tuple[str, ...] = ()) -> Iterator[str]:
        if self._is_written(word):
            raise Refusal("这条命令一边写脚本一边运行它，没法事先检查。请先写好，再单独运行。")
        for path in self._paths(word):
            if (path, goals) in self._seen or not (os.access(path, os.R_OK) and path.is_file()):
                continue
            self._seen.add((path, goals))
            with path.open("rb") as file:
                data = file.read(LARGEST_SCRIPT + 1)
            if b"\0" in data.partition(b"\n")[0][:80]:
                continue
            if len(data) > LARGEST_SCRIPT:
                raise Refusal(f"脚本太大（上限 {LARGEST_SCRIPT >> 10} KB），没法事先检查，没有运行。")
            yield plain(data.decode(errors="replace")).replace("\0", "")

    def _guard_argument(self, word: str) -> None:
        """An argument may be any text, so it counts as a path only when such a file exists."""
        word = _expanded(re.sub(r"^(?!--exclude)[\w-]*=@?|^@", "", word))
        # `ls *` may pass a key by; a pattern counts when it aims at hidden files or another folder.
        aims = re.match(r"\.\./|\.\w|/", word) and word.count("*") <= 2
        matches = glob.iglob(word if aims else glob.escape(word), root_dir=self._folders[0])  # noqa: PTH207
        for match in islice(matches, _MOST_MATCHES):
            self._places.guard(self._folders[0] / match)

    def _guard_redirection(self, target: str) -> None:
        """Refused when it is out of bounds from every folder that the command enters."""
        for folder in self._folders[:-1]:
            with suppress(Refusal):
                return self._places.guard(folder / _expanded(target))
        return self._places.guard(self._folders[-1] / _expanded(target))

    def _paths(self, word: str) -> list[Path]:
        return list(dict.fromkeys(real(folder / _expanded(word)) for folder in self._folders))


def _expanded(word: str) -> str:
    word = word.replace("\0", "")[:1000]
    return os.path.expanduser(re.sub(r"^\$\{?HOME\}?(?=/|$)", "~", word))  # noqa: PTH111


def _unwrapped(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The command, and whichever of its tails a wrapper such as `env` or `find -exec` might run."""
    if words[:2] in (("command", "-v"), ("command", "-V")):
        return
    expected = True
    for index, word in enumerate(words):
        before = words[index - 1] if index else ""
        if before in ("-exec", "-execdir", "-ok", "-okdir"):
            expected = True
        if expected and word and not _SWITCH.match(word):
            tail = words[index + 1 :]
            yield word, *(takewhile(lambda each: each not in (";", "+"), tail) if index else tail)
            # After an option, this word may have been only its value.
            may_be_value = bool(re.fullmatch(r"-\w|--\w[\w-]*|flock", before))
            expected = may_be_value or bool(_WRAPPERS.fullmatch(program(word)))


def _operands(arguments: Sequence[str]) -> list[str]:
    return [each for each in arguments if not each.startswith(("-", "+"))]


def _refuse(harm: str | None, depth: int) -> None:
    if harm:
        subject = "这条命令要运行的脚本" if depth else "这条命令"
        raise Refusal(f"{subject}{harm}，我不执行，同意了也不行。确实需要的话，请主人自己在电脑上做。")
