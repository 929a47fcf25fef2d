"""The commands that never run, each judged by its own words."""

import re
from collections.abc import Sequence

from kairos.text.patterns import regex

_TREE = "会整个删掉文件夹"
_DISK = "会抹掉磁盘或文件的数据"
_POWER = "会关机或重启"
_PROCESSES = "会成批结束进程"
_EVERYTHING = r"(/+[\w*]*|~|\$\{?HOME\}?)/*[.*]?"
_DEVICE = r"/+dev/(?!(null|zero|stdout|stderr|tty)$|fd/|shm/|tcp/|udp/).*"

# The program, then patterns that some argument must each match, then the harm.
_RULES: list[tuple[str, list[str], str]] = [
    ("rm|remove-item", [r"-[a-zA-Z]*[rR][a-zA-Z]*|--r\w*"], _TREE),
    ("rm", [_EVERYTHING], "会删掉系统或用户目录里的东西"),
    ("rd|rmdir|del|erase", [r"(?i)(/\w)*/s(/\w)*"], _TREE),
    ("find", [_EVERYTHING, "-delete|rm"], _TREE),
    ("rsync", [r"--del.*"], _TREE),
    (r"mkfs.*|mke2fs|mkswap|wipefs|shred|blkdiscard|[sc]?fdisk|s?gdisk|parted|diskpart", [], _DISK),
    ("format", [r"[a-zA-Z]:.*"], _DISK),
    ("diskutil", [r"(?i)(erase|zero|partition).*"], _DISK),
    ("dd", [f"of={_DEVICE}"], _DISK),
    ("tee", [_DEVICE], _DISK),
    ("mv", ["/dev/null"], _DISK),
    ("shutdown|reboot|halt|poweroff|stop-computer|restart-computer", [], _POWER),
    ("systemctl|init|telinit", ["poweroff|reboot|halt|0|6"], _POWER),
    ("sudo|su|doas|pkexec|runas", [], "要用管理员权限"),
    ("chmod|chown|chgrp", [r"-\w*R\w*|--rec\w*", _EVERYTHING], "会改掉整个系统或用户目录的权限"),
    ("killall5?|pkill", [], _PROCESSES),
    ("crontab", [r"-\w*r\w*"], "会清空定时任务"),
    ("git", ["reset", "--hard"], "会丢掉没提交的修改"),
    ("git", ["clean", r"-\w*f\w*|--force"], "会丢掉没提交的文件"),
    ("git", ["push", r"-\w*f\w*|--force|--mirror|\+.+"], "会覆盖远端的历史"),
]
_REMOVES_TREE = regex(
    r"\b(rmtree|remove_tree|rm_rf|rm_r|rimraf)\s*\(|\b(rm|rmdir)(Sync)?\s*\([^\n]{0,200}recursive"
)


def program(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].lower().removesuffix(".exe")


def harm_of_command(words: Sequence[str]) -> str | None:
    name, arguments = program(words[0]), words[1:]
    if name == "kill" and "-1" in arguments[1:]:
        return _PROCESSES
    for programs, needed, harm in _RULES:
        if re.fullmatch(programs, name) and all(_some(pattern, arguments) for pattern in needed):
            return harm
    return None


def harm_of_writing(target: str) -> str | None:
    return _DISK if re.fullmatch(_DEVICE, target) else None


def harm_of_code(code: str) -> str | None:
    """For Python, JavaScript, Perl and Ruby."""
    return _TREE if _REMOVES_TREE.search(code) else None


def _some(pattern: str, arguments: Sequence[str]) -> bool:
    return any(re.fullmatch(pattern, each) for each in arguments)
