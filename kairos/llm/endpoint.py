"""One configured endpoint: posts a request, names its failure, and records what it cost."""

import json
import time
from functools import cached_property, partial
from typing import TYPE_CHECKING

from loguru import logger

from kairos import __version__, deadline
from kairos.config import ModelSettings
from kairos.llm import wire
from kairos.llm.messages import well_formed
from kairos.llm.providers import Fault, ModelError, ModelTimeout, Quirk, diagnose
from kairos.llm.usage import Usage

if TYPE_CHECKING:
    import httpx2

MAX_ANSWER_BYTES = 64 * 2**20
# How an HTTP proxy reports its own failures for an `http://` address.
_PROXY_STATUSES = (407, 502, 503, 504)


class Endpoint:
    def __init__(self, settings: ModelSettings, usage: Usage) -> None:
        self.settings = settings
        self.quirks: set[Quirk] = set()
        self._usage = usage

    @cached_property
    def _http(self) -> "httpx2.Client":
        """Not the openai SDK, which would cost 0.6 s and 50 MB at each start for one kind of request."""
        from kairos import network

        key = self.settings.api_key.get_secret_value() or "none"
        headers = {"Authorization": f"Bearer {key}", "User-Agent": f"Kairos/{__version__}"}
        return network.client(max_bytes=MAX_ANSWER_BYTES, follow_redirects=True, headers=headers)

    def post(self, role: str, path: str, body: wire.Json, timeout: float | None = None) -> wire.Json:
        """The timeout is for the whole answer, however steadily its bytes come."""
        started_at = time.time()
        try:
            answer = _parse(self._exchange(path, body, timeout or self.settings.timeout))
        except ModelError as error:
            logger.warning("{} call failed: {} {}", role, error.fault, error.detail[:500])
            self._usage.record(role, self.settings.name, started_at, {}, error.fault, str(error))
            raise
        self._usage.record(role, self.settings.name, started_at, answer.get("usage") or {}, None)
        return answer

    def _exchange(self, path: str, body: wire.Json, timeout: float) -> str:
        import httpx2

        from kairos import network

        base = httpx2.URL(self.settings.base_url)
        url = base.copy_with(path=base.path.rstrip("/") + path)
        try:
            post = partial(self._http.post, url, json=body, timeout=httpx2.Timeout(timeout, connect=10))
            response = deadline.within(timeout, post)
        except (TimeoutError, httpx2.ReadTimeout):
            raise ModelTimeout(timeout, network.proxy_advice(str(base))) from None
        except network.TooLarge as error:
            raise ModelError(Fault.BAD_ANSWER, repr(error), "它的回答一直不结束。") from None
        except (httpx2.HTTPError, OSError, UnicodeError) as error:
            raise ModelError(Fault.OUTAGE, repr(error), network.proxy_advice(str(base))) from None
        if not response.is_success:
            raise self._refusal(response.status_code, _error_in(response.text))
        return response.text

    def _refusal(self, status: int, body: object) -> ModelError:
        from kairos import network

        said = json.dumps(well_formed(body), ensure_ascii=False)
        if len(key := self.settings.api_key.get_secret_value()) > 7:
            said = said.replace(key, "***")
        url = self.settings.base_url
        if status in _PROXY_STATUSES and url.startswith("http:") and (advice := network.proxy_advice(url)):
            return ModelError(Fault.OUTAGE, f"HTTP {status} {said}", advice)
        return diagnose(status, said)


def _error_in(text: str) -> object:
    """Providers answer with an object that may have an `error` field, with a list, or with plain text."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()
    return body.get("error", body) if isinstance(body, dict) else body


def _parse(text: str) -> wire.Json:
    text = text.lstrip()  # some providers send blank lines while the model thinks
    try:
        answer = well_formed(
            wire.joined(_events(text)) if text.startswith(("data:", ":")) else json.loads(text)
        )
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise ModelError(Fault.REQUEST, "回答不是 JSON，请检查 base_url")
    if not (answer.get("choices") or answer.get("data")):
        raise wire.failure_in(answer)
    return answer


def _events(stream: str) -> list[wire.Json]:
    payloads = [line[5:].strip() for line in stream.split("\n") if line.startswith("data:")]
    return [json.loads(payload) for payload in payloads if payload != "[DONE]"]
