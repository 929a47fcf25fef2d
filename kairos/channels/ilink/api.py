"""iLink's HTTP calls, and the ways in which they fail."""

import base64
import json
import logging
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import httpx2

from kairos import __version__, deadline, network
from kairos.channels.ilink.account import Login
from kairos.config import IlinkSettings

Json = dict[str, Any]

STALE_TOKEN = -14
FOREIGN_CURSOR = -3
REJECTIONS = (400, 403, 413, 422)
CONNECT_TIMEOUT = 10
# `iLink-App-ClientVersion` packs the three numbers of a version into one.
VERSION_WEIGHTS = (65536, 256, 1)

# httpx2 logs each address, and ours hold the QR code's handle and the PIN.
logging.getLogger("httpx2").setLevel(logging.WARNING)


class Unreached(ConnectionError):
    """The request was certainly not carried out."""


class Rejected(Unreached):
    """The server objects to the request itself, so the same one will fail again."""


class Unanswered(ConnectionError):
    """The request may have been carried out."""


class TimedOut(Unanswered):
    """No answer came in time, which is how a long poll may end."""


class Declined(Exception):
    def __init__(self, code: object, reason: str = "") -> None:
        super().__init__(f"code {code} {reason}".strip())
        self.code = code
        self.reason = reason


class Api:
    def __init__(self, settings: IlinkSettings) -> None:
        self.settings = settings
        numbers = [int(part) for part in settings.channel_version.split(".")[:3] if part.isdecimal()]
        version = sum(number * weight for number, weight in zip(numbers, VERSION_WEIGHTS, strict=False))
        self._identity = {"iLink-App-Id": "bot", "iLink-App-ClientVersion": str(version)}
        self._base_info = {"channel_version": settings.channel_version, "bot_agent": f"Kairos/{__version__}"}

    @cached_property
    def _client(self) -> httpx2.Client:
        # WeChat needs no proxy, and the owner should not lose Kairos whenever theirs is off.
        return network.client(direct=True)

    def call(self, login: Login, name: str, body: Json, timeout: float = 15) -> Json:
        bearer = {"Authorization": f"Bearer {login.token}"}
        whole = body | {"base_info": self._base_info}
        return self._post(f"{login.base_url}/ilink/bot/{name}", whole, bearer, timeout)

    def new_qr(self) -> Json:
        # No token is offered: a dead one that the server recognised would never be replaced.
        url = f"{self.settings.base_url}/ilink/bot/get_bot_qrcode?bot_type=3"
        return self._post(url, {"local_token_list": []}, {}, 15)

    def qr_status(self, base_url: str, handle: str, pin: str) -> Json:
        query = {"qrcode": handle} | ({"verify_code": pin} if pin else {})
        url = f"{base_url}/ilink/bot/get_qrcode_status"
        return self._exchange("GET", url, 45, params=query, headers=self._identity)

    @contextmanager
    def request(self, method: str, url: str, timeout: float, **parts: Any) -> Iterator[httpx2.Response]:
        """Errors name only their kind, since an address may hold a secret."""
        if self._client.is_closed:
            raise Unreached("closed")
        limit = httpx2.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT))
        try:
            with self._client.stream(method, url, timeout=limit, **parts) as response:
                yield response
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
            raise Declined("address") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout) as error:
            raise Unreached(type(error).__name__) from None
        except httpx2.ReadTimeout:
            raise TimedOut("ReadTimeout") from None
        except httpx2.HTTPError as error:
            raise Unanswered(type(error).__name__) from None

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def _post(self, url: str, body: Json, bearer: dict[str, str], timeout: float) -> Json:
        headers = {
            "Content-Type": "application/json",
            "AuthorizationType": "ilink_bot_token",
            "X-WECHAT-UIN": base64.b64encode(str(secrets.randbits(32)).encode()).decode(),
        }
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        return self._exchange(
            "POST", url, timeout, content=content, headers=headers | self._identity | bearer
        )

    def _exchange(self, method: str, url: str, timeout: float, **parts: Any) -> Json:
        def exchange() -> Json:
            with self.request(method, url, timeout, **parts) as response:
                return _answer(response)

        # Later than the socket's own timeouts, which know whether the request was sent.
        return within(timeout + CONNECT_TIMEOUT, exchange)


def within(seconds: float, exchange: Callable[[], deadline.Result]) -> deadline.Result:
    try:
        return deadline.within(seconds, exchange)
    except TimeoutError:
        raise TimedOut("the answer never ended") from None


def _answer(response: httpx2.Response) -> Json:
    """Errors come as HTTP 200 with a code in either of two fields, and success may be an empty body."""
    content = response.read()
    if response.status_code in REJECTIONS:
        raise Rejected(f"HTTP {response.status_code}")
    if not response.is_success:
        raise (Unanswered if response.is_server_error else Unreached)(f"HTTP {response.status_code}")
    try:
        answer = json.loads(content.strip() or b"{}")
    except ValueError:
        answer = None
    if not isinstance(answer, dict):
        raise Unanswered("the answer is not a JSON object")
    codes = [answer[field] for field in ("ret", "errcode") if answer.get(field)]
    if codes:
        raise Declined(STALE_TOKEN if STALE_TOKEN in codes else codes[0], str(answer.get("errmsg") or ""))
    return answer
