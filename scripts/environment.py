"""Makes the checkout's `.venv`, for `start` and `test`. It may use the standard library only."""

import ast
import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
from functools import lru_cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

_PIP = [str(PYTHON), "-m", "pip", "--disable-pip-version-check"]
_NO_NETWORK = (
    "依赖没有装上，原因见上面。如果是连不上，给 pip 设一个镜像（pip config set global.index-url）再试。"
)
_NO_WHEEL = "有的依赖找不到这台机器能用的版本，名字见上面。如果用了 pip 镜像，可能是它还没同步，换一个再试。"
# These have a range in `constraints.txt`, in which the newest must not be built from source.
_WHEELS_ONLY = "cryptography,onnxruntime,opencv-python-headless,sentencepiece"
_UV_VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "proxy": "ALL_PROXY",
}


def install(extra: str = "") -> None:
    """Does nothing if these very pins were installed before. It leaves standard output to the command."""
    pins = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(pins + bytes(ROOT)).hexdigest()[:12]}"
    installed = stamp.read_text("ascii").split() if stamp.exists() and PYTHON.exists() else []
    if "dev" in installed or (extra or "kairos") in installed:
        return
    if not installed:
        if obstacle := why_unsupported(sys.version_info[:2], *_this_system()):
            sys.exit(obstacle)
        _say("正在准备安装…")
        _run(
            [sys.executable, "-m", "venv", str(VENV)],
            "建不了虚拟环境。Debian 和 Ubuntu 要先装 python3-venv。",
        )
    _run([*_PIP, "install", "--quiet", "uv"], _NO_NETWORK)
    _say("正在安装依赖…")
    # uv is ten times as fast as pip, partly because it compiles nothing. The tests start too many processes.
    compiling = ["--compile-bytecode"] if extra == "dev" else []
    wanted = ["-c", "constraints.txt", "--only-binary", _WHEELS_ONLY, "-e", f".[{extra}]" if extra else "."]
    if code := uv_pip("install", "--python", str(PYTHON), *compiling, *wanted, stdout=sys.stderr).returncode:
        sys.exit(_NO_WHEEL if code == 1 else _NO_NETWORK)  # uv ends with 2 when it cannot reach an index
    subprocess.call([str(PYTHON), "-m", "compileall", "-q", "kairos"], cwd=ROOT, stdout=sys.stderr)
    stamp.write_text(" ".join([*installed, "kairos", extra]), "ascii")


def why_unsupported(python: "tuple[int, ...]", system: str, chip: str, release: "tuple[int, ...]") -> str:
    """Nothing if the pins have wheels there. `release` is that of macOS, or of glibc on Linux."""
    if python < (3, 11):
        return "Kairos 需要 Python 3.11 到 3.14，这个太旧了。"
    newest = 13 if (system, chip) == ("macos", "x86_64") or (system == "macos" and release < (14,)) else 14
    if python > (3, newest):
        return (
            f"认字用的 onnxruntime 在这台机器上只支持到 Python 3.{newest}。"
            f"请装一个 Python 3.{newest}，再用它运行：python3.{newest} scripts/start"
            f"（Windows 上是 py -3.{newest} scripts\\start）。"
        )
    if system == "windows" and chip != "x86_64":
        return (
            "读文档和图片的库在 Windows 上没有 ARM 版和 32 位版。"
            "请改装 x64 版的 Python，Windows 11 的 ARM 电脑也能运行它。"
        )
    if system == "macos" and release < (13,):
        return "认字用的 onnxruntime 需要 macOS 13 或更新的系统。请升级系统，或者用 Docker 运行。"
    if system == "linux" and (release < (2, 28) or chip not in ("x86_64", "aarch64")):
        return (
            "认字用的 onnxruntime 需要 64 位的 x86 或 ARM Linux，带 glibc 2.28 或更新的版本"
            "（Alpine 和 CentOS 7 不行）。请换个系统，或者用 Docker 运行。"
        )
    return ""


def uv_pip(*arguments: str, **options: object) -> "subprocess.CompletedProcess[str]":
    line, env = [str(PYTHON), "-m", "uv", "pip", *arguments], {**mirror_settings(_pip_config()), **os.environ}
    return subprocess.run(line, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, text=True, **options)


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


@lru_cache
def _pip_config() -> str:
    return subprocess.run([*_PIP, "config", "list"], capture_output=True, text=True).stdout


def _this_system() -> "tuple[str, str, tuple[int, ...]]":
    """The chip is the one that this Python was built for, which may run under emulation."""
    if os.name == "nt":
        return "windows", "x86_64" if sysconfig.get_platform() == "win-amd64" else "other", ()
    system, release = (
        ("macos", platform.mac_ver()[0])
        if sys.platform == "darwin"
        else (sys.platform, platform.libc_ver()[1])
    )
    chip = platform.machine().replace("arm64", "aarch64")
    return system, chip, tuple(int(part) for part in release.split(".") if part.isdigit())


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _run(line: "list[str]", advice: str) -> None:
    if subprocess.call(line, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(advice)
