"""`kairos wechaty`: installing and running the bundled Node gateway."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import NoReturn

from kairos.channels.wechaty.address import Address
from kairos.config import Home, WechatySettings
from kairos.errors import Refusal

SCRIPT, MANIFEST = "gateway.cjs", "package.json"


def run_gateway(home: Home, settings: WechatySettings, say: Callable[[str], None]) -> NoReturn:
    address, folder, node = Address(home, settings), home.root / "wechaty", _program("node")
    folder.mkdir(exist_ok=True)
    for name in (SCRIPT, "wechat4u.cjs", MANIFEST):
        (folder / name).write_bytes((resources.files(__package__) / "node" / name).read_bytes())
    _install(folder, say)
    # Third-party code, so it gets none of Kairos's keys. Like iLink, it reaches WeChat without a proxy.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("KAIROS_") and not name.upper().endswith("_PROXY")
    }
    environment |= {
        "GATEWAY_TOKEN": address.ensure_token(),
        "GATEWAY_ENDPOINT": str(address),
        "GATEWAY_LOGIN": str(home.secrets / "wechaty.memory-card.json"),
    }
    command = [node, str(folder / SCRIPT)]
    if sys.platform == "win32":
        sys.exit(subprocess.call(command, env=environment))
    # In this process's place, so that a service manager's signal reaches it.
    os.execve(node, command, environment)


def _install(folder: Path, say: Callable[[str], None]) -> None:
    """The copy of the manifest is written last, so an interrupted install is done again."""
    wanted, installed = (folder / MANIFEST).read_bytes(), folder / "node_modules" / ".installed"
    if installed.exists() and installed.read_bytes() == wanted:
        return
    say(f"正在把 Wechaty 网关装到 {folder} …")
    options = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
    if subprocess.call([_program("npm"), "install", *options], cwd=folder):
        raise Refusal("npm install 失败了，原因见上面。处理后重新运行 kairos wechaty。")
    installed.write_bytes(wanted)


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise Refusal(f"找不到 {name}。Wechaty 网关需要 Node.js 20 或更新的版本，请先安装。")
