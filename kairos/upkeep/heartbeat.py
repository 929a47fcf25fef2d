"""How another process learns that the daemon is alive, with no database and no network."""

import time
from contextlib import suppress

from filelock import FileLock, Timeout

from kairos.config import Home
from kairos.files import write_atomically

INTERVAL = 15.0
STALE_SECONDS = 90.0
WORDING = {
    "online": "Kairos 在运行，微信已连接。",
    "offline": "Kairos 在运行，但没连上微信。请检查网络（或 Wechaty 网关），详情见 logs/kairos.log。",
    "login": "Kairos 在运行，但微信需要登录。在网页的“设置”里扫码，或运行 kairos login。",
    "stuck": "Kairos 的进程还在，但没有动静。刚启动就稍等，否则请重启它。",
    "stopped": "Kairos 没有在运行。用 kairos run 启动。",
}


def write_state(home: Home, state: str) -> float:
    """A worker's step. Only the link's state is written, since its hint may hold a pairing code."""
    path = home.spool / "pulse"
    if path.exists() and path.read_bytes() == state.encode():
        path.touch()
    else:
        write_atomically(path, state.encode())
    return INTERVAL if state == "online" else 1.0


def read_state(home: Home) -> str:
    """One of the keys of `WORDING`."""
    if not home.daemon_lock.exists():
        return "stopped"
    with suppress(Timeout), FileLock(home.daemon_lock, timeout=0):
        return "stopped"
    with suppress(FileNotFoundError):
        path = home.spool / "pulse"
        state = path.read_text("utf-8")
        if time.time() - path.stat().st_mtime < STALE_SECONDS and state in WORDING:
            return state
    return "stuck"
