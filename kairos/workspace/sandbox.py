"""bubblewrap: a command sees the system folders and the agent's places, with the secrets covered."""

import os
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from loguru import logger

from kairos.errors import Refusal
from kairos.workspace.places import Places

MOST_SECRETS = 1500  # bubblewrap takes 9000 arguments

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not the whole of /etc, which holds passwords and keys.
_ETC = """
    alternatives ca-certificates fonts group hosts ld.so.cache localtime mime.types nsswitch.conf os-release
    passwd pki/ca-trust pki/tls/certs resolv.conf ssl/cert.pem ssl/certs ssl/openssl.cnf timezone
"""
_PATH = "/usr/local/bin:/usr/bin:/bin"


class Sandbox:
    def __init__(self, places: Places) -> None:
        self._places = places

    @cached_property
    def problem(self) -> str | None:
        """Why it does not work here. Found by trying it, once."""
        if sys.platform != "linux":
            return "沙箱只支持 Linux"
        if not shutil.which("bwrap"):
            return "没有安装 bubblewrap"
        try:
            trial = [*_system(), "--", "/bin/sh", "-c", ":"]
            subprocess.run(trial, capture_output=True, timeout=10, check=True, env={})
        except (OSError, subprocess.SubprocessError) as error:
            logger.warning("bubblewrap does not work: {!r}", getattr(error, "stderr", error))
            return "bubblewrap 启动不了，多半是系统或容器不允许用户命名空间"
        return None

    def around(self, command: list[str], *, approved: bool) -> list[str]:
        """The command line that runs `command` inside. Unapproved, it can neither write nor connect."""
        python = Path(sys.base_prefix)
        return [
            *_system(),
            *(["--share-net"] if approved else []),
            *self._mounts("--bind" if approved else "--ro-bind"),
            *("--remount-ro", "/", "--chdir", str(self._places.workspace)),
            *("--setenv", "HOME", "/tmp", "--setenv", "TMPDIR", "/tmp"),
            *("--setenv", "PATH", f"{_PATH}:{python / 'bin'}", "--", *command),
        ]

    def _mounts(self, bind: str) -> list[str]:
        roots, private = self._places.roots(), self._places.private()
        secrets = {
            each
            for each in self._places.secrets()
            if os.path.exists(each) and any(map(each.is_relative_to, roots))  # noqa: PTH110
        }
        if len(secrets) > MOST_SECRETS:
            raise Refusal(
                f"有 {len(secrets)} 个密钥文件（上限 {MOST_SECRETS}），遮不过来，命令没有运行。"
                "请在 [workspace] folders 里改列小一些的文件夹。"
            )
        # A mount point cannot be renamed, so the home cannot be carried out from under its cover.
        pinned = {up for each in private for up in each.parents if any(map(up.is_relative_to, roots))}
        shown = {each for each in (*roots, *pinned) if each not in private}
        covered = secrets | set(private)
        options, sealed = [], []
        for path in sorted(shown | covered):
            nearest = next((up for up in path.parents if up in shown or up in covered), None)
            if nearest in covered and path not in roots:
                continue
            if path not in covered:
                options += [bind, str(path), str(path)]
            elif path.is_dir():
                options += ["--tmpfs", str(path)]
                sealed += ["--remount-ro", str(path)]
            else:
                options += ["--ro-bind", os.devnull, str(path)]
        return options + sealed


def _system() -> list[str]:
    options = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    options += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    # The Python that runs Kairos may be the only one on the machine.
    python = [str(Path(sys.base_prefix, each)) for each in ("bin", "lib") if sys.base_prefix != "/usr"]
    for path in (*_SYSTEM, *(f"/etc/{name}" for name in _ETC.split()), *python):
        options += ["--ro-bind-try", path, path]
    return options
