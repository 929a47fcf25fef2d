"""Makes the checkout's `.venv`, for `start` and `test`. It may use the standard library only."""

import ast
import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

_PIP = [str(PYTHON), "-m", "pip", "--disable-pip-version-check"]
_NO_NETWORK = "依赖没有装上，原因见上面。如果是网络问题，给 pip 设一个镜像后再运行一次。"
_UV_VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "proxy": "ALL_PROXY",
}


def install(extra: str = "") -> None:
    """Does nothing if these very pins were installed before. It leaves standard output to the command."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this is what tells an older Python)
        sys.exit("Kairos 需要 Python 3.11 或更新的版本。")
    pins = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(pins + bytes(ROOT)).hexdigest()[:12]}"
    installed = stamp.read_text("ascii").split() if stamp.exists() and PYTHON.exists() else []
    if "dev" in installed or (extra or "kairos") in installed:
        return
    if not installed:
        _say("正在准备安装…")
        _run(
            [sys.executable, "-m", "venv", str(VENV)],
            "建不了虚拟环境。Debian 和 Ubuntu 要先装 python3-venv。",
        )
    _run([*_PIP, "install", "--quiet", "uv"], _NO_NETWORK)
    _say("正在安装依赖…")
    # uv is ten times as fast as pip, partly because it compiles nothing. The tests start too many processes.
    compiling = ["--compile-bytecode"] if extra == "dev" else []
    wanted = ["-c", "constraints.txt", "-e", f".[{extra}]" if extra else "."]
    pips = subprocess.run([*_PIP, "config", "list"], capture_output=True, text=True).stdout
    uv = [str(PYTHON), "-m", "uv", "pip", "install", "--python", str(PYTHON), *compiling, *wanted]
    _run(uv, _NO_NETWORK, {**mirror_settings(pips), **os.environ})
    subprocess.call([str(PYTHON), "-m", "compileall", "-q", "kairos"], cwd=ROOT, stdout=sys.stderr)
    stamp.write_text(" ".join([*installed, "kairos", extra]), "ascii")


def mirror_settings(pip_config: str) -> "dict[str, str]":
    """uv does not read pip's configuration, so what `pip config list` prints is given to it as variables."""
    written = dict(line.split("=", 1) for line in pip_config.splitlines() if "=" in line)
    settings = {"UV_INDEX_STRATEGY": "unsafe-best-match"}  # as pip does: the best version of any index
    for section in ("global", "install", ":env:"):
        for name, variable in _UV_VARIABLES.items():
            if value := written.get(f"{section}.{name}"):
                settings[variable] = ast.literal_eval(value).replace("\n", " ").strip()
    return settings


def become(*arguments: str) -> None:
    """Carry on as the environment's Python, so that signals and the exit code are its own."""
    line = [str(PYTHON), *arguments]
    if os.name == "nt":  # exec there returns to the shell at once
        sys.exit(subprocess.call(line))
    os.execv(PYTHON, line)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _run(line: "list[str]", advice: str, env: "dict[str, str] | None" = None) -> None:
    if subprocess.call(line, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(advice)
