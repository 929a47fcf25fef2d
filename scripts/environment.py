"""Makes the checkout's `.venv`, for `start` and `test`. It may use the standard library only."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str = "") -> None:
    """Does nothing if these very pins were installed before. It leaves standard output to the command."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this is what tells an older Python)
        sys.exit("Kairos 需要 Python 3.11 或更新的版本。")
    pins = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(pins + bytes(ROOT)).hexdigest()[:12]}"
    installed = stamp.read_text("ascii").split() if stamp.exists() and PYTHON.exists() else []
    if "dev" in installed or (extra or "kairos") in installed:
        return
    print("正在安装依赖，第一次要一两分钟…", file=sys.stderr, flush=True)
    if not installed:
        _run(
            [sys.executable, "-m", "venv", str(VENV)],
            "建不了虚拟环境。Debian 和 Ubuntu 要先装 python3-venv。",
        )
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    target = f".[{extra}]" if extra else "."
    _run([*pip, "-c", "constraints.txt", "-e", target], "依赖没有装上。检查网络后再运行一次。")
    subprocess.call([str(PYTHON), "-m", "compileall", "-q", "kairos"], cwd=ROOT, stdout=sys.stderr)
    stamp.write_text(" ".join([*installed, "kairos", extra]), "ascii")


def become(*arguments: str) -> None:
    """Carry on as the environment's Python, so that signals and the exit code are its own."""
    line = [str(PYTHON), *arguments]
    if os.name == "nt":  # exec there returns to the shell at once
        sys.exit(subprocess.call(line))
    os.execv(PYTHON, line)


def _run(line: "list[str]", advice: str) -> None:
    if subprocess.call(line, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(advice)
