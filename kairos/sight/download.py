"""Fetches the published files from Hugging Face, from the given mirror, or from that in `HF_ENDPOINT`."""

import os
from collections.abc import Callable
from pathlib import Path

import httpx2

from kairos import network
from kairos.errors import Hint, TemporaryRefusal
from kairos.sight.layout import PUBLISHED, REPOSITORY, REVISION

_HUB = "https://huggingface.co"
_TIMEOUT = 30.0
_OTHER_WAYS = Hint(
    "可以把环境变量 HF_ENDPOINT 设成一个镜像站再试，或者用 kairos sight on 文件夹 指定已经下载好的模型。",
    "可以在下面填一个镜像站，或者已经下载好的文件夹，再试一次。",
)


class HubRefusal(TemporaryRefusal):
    """The hub cannot be reached, or does not give the file."""


def download(name: str, folder: Path, report: Callable[[int], object], mirror: str = "") -> None:
    """Go on from what `folder` holds of the file. `report` is told how many of its bytes are there."""
    hub = (mirror or os.environ.get("HF_ENDPOINT", "")).strip().rstrip("/") or _HUB
    if not hub.lower().startswith(("http://", "https://")):
        raise HubRefusal("HF_ENDPOINT 要以 http:// 或 https:// 开头。")
    path, url = folder / name, f"{hub}/{REPOSITORY}/resolve/{REVISION}/{name}"
    path.touch()
    with network.client(follow_redirects=True, timeout=_timeout()) as http:
        while (before := path.stat().st_size) < PUBLISHED[name].size:
            try:
                _append(http, url, path, report)
            except httpx2.HTTPStatusError as error:
                status = error.response.status_code
                raise HubRefusal(f"模型站不给下载（HTTP {status}）。", hint=_OTHER_WAYS) from None
            except httpx2.InvalidURL:
                raise HubRefusal(f"{'镜像站' if mirror else 'HF_ENDPOINT '}不是有效的网址。") from None
            except httpx2.HTTPError:
                # A long download is often cut. It goes on for as long as each try gets further.
                if path.stat().st_size <= before:
                    kept = "已下载的部分留着，再运行一次会接着下。" if before else ""
                    advice = network.proxy_advice(url)
                    raise HubRefusal(f"连不上模型站。{kept}{advice}", hint=_OTHER_WAYS) from None
            else:
                return


def _append(http: httpx2.Client, url: str, path: Path, report: Callable[[int], object]) -> None:
    headers = {"Accept-Encoding": "identity"}
    if start := path.stat().st_size:
        headers["Range"] = f"bytes={start}-"
    with http.stream("GET", url, headers=headers) as response:
        response.raise_for_status()
        is_the_rest = response.status_code == httpx2.codes.PARTIAL_CONTENT
        with path.open("ab" if is_the_rest else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > PUBLISHED[path.name].size:
                    return  # It is some other file, as its checksum will show.
                report(file.tell())


def _timeout() -> float:
    """Hugging Face's own variable, for a mirror that is slow to start."""
    seconds = os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", "")
    return max(_TIMEOUT, float(seconds)) if seconds.isdecimal() else _TIMEOUT
