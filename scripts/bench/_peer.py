"""nanobot, the peer that `speed` measures beside Kairos, in an environment of its own."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.assistant import Assistant

ENVIRONMENT = Path(tempfile.gettempdir()) / "kairos-bench-nanobot-0.3.5"
_TOKENIZER = "llama_index/core/_static/tiktoken_cache"


def install() -> None:
    if (ENVIRONMENT / _TOKENIZER).is_dir():
        return
    subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    pip = [ENVIRONMENT / "bin" / "python", "-m", "pip", "--quiet"]
    subprocess.run([*pip, "install", "nanobot-ai==0.3.5", "pycryptodome"], check=True)
    # It would download its tokenizer's table at start-up; this wheel has a copy.
    subprocess.run([*pip, "download", "--no-deps", "--dest", ENVIRONMENT, "llama-index-core"], check=True)
    with zipfile.ZipFile(next(ENVIRONMENT.glob("llama_index_core*.whl"))) as wheel:
        wheel.extractall(ENVIRONMENT, [name for name in wheel.namelist() if name.startswith(_TOKENIZER)])


def start(stage: Assistant) -> subprocess.Popen[bytes]:
    wechat, model, home = stage.wechat, stage.model, stage.home.root
    channel = {"token": wechat.token, "baseUrl": wechat.url, "cdnBaseUrl": wechat.cdn_url}
    settings = {
        "agents": {"defaults": {"model": "chat", "provider": "custom"}},
        "providers": {"custom": {"apiKey": model.key, "apiBase": model.url}},
        "channels": {"weixin": {"enabled": True, "allowFrom": ["*"], **channel}},
        "tools": {"web": {"enable": False}, "cliApps": {"enable": False}},
        "transcription": {"enabled": False},
    }
    (home / ".nanobot").mkdir(exist_ok=True)
    (home / ".nanobot" / "config.json").write_text(json.dumps(settings), "utf-8")
    env = {"PATH": os.defpath, "HOME": str(home), "TIKTOKEN_CACHE_DIR": str(ENVIRONMENT / _TOKENIZER)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}
    return subprocess.Popen([ENVIRONMENT / "bin" / "nanobot", "gateway"], env=env, cwd=home, **quiet)
