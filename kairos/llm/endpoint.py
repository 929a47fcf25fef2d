"""One configured endpoint: posts a request, names its failure, and records what it cost."""

import json
import time
from functools import cached_property, partial
from typing import TYPE_CHECKING

from loguru import logger

from kairos import deadline
from kairos.config import ModelSettings
from kairos.llm import wire
from kairos.llm.messages import well_formed
from kairos.llm.providers import Fault, ModelError, ModelTimeout, Quirk, diagnose
from kairos.llm.usage import Usage

if TYPE_CHECKING:
    import openai

MAX_ANSWER_BYTES = 64 * 2**20
# How an HTTP proxy reports its own failures for an `http://` address.
_PROXY_STATUSES = (407, 502, 503, 504)


class Endpoint:
    def __init__(self, settings: ModelSettings, usage: Usage) -> None:
        self.settings = settings
        self.quirks: set[Quirk] = set()
        self._usage = usage

    @cached_property
    def client(self) -> "openai.OpenAI":
        import openai  # 0.6 s and 50 MB, which commands that call no model do not pay

        from kairos import network

        return openai.OpenAI(
            base_url=self.settings.base_url,
            api_key=self.settings.api_key.get_secret_value() or "none",
            timeout=openai.Timeout(self.settings.timeout, connect=10),
            max_retries=0,
            http_client=network.client(max_bytes=MAX_ANSWER_BYTES, follow_redirects=True),
        )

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
        import openai

        from kairos import network

        limits = openai.Timeout(timeout, connect=10)
        # The SDK's typed methods walk the whole history on each call, and drop vendor fields.
        post = partial(self.client.post, path, body=body, cast_to=str, options={"timeout": limits})
        try:
            return str(deadline.within(timeout, post))
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body) from None
        except (TimeoutError, openai.APIConnectionError) as error:
            cause = error.__cause__ or error
            advice = network.proxy_advice(self.settings.base_url)
            if isinstance(cause, TimeoutError | httpx2.ReadTimeout):
                raise ModelTimeout(timeout, advice) from None
            if isinstance(cause, network.TooLarge):
                raise ModelError(Fault.BAD_ANSWER, repr(cause), "它的回答一直不结束。") from None
            raise ModelError(Fault.OUTAGE, repr(cause), advice) from None

    def _refusal(self, status: int, body: object) -> ModelError:
        from kairos import network

        said = json.dumps(well_formed(body), ensure_ascii=False)
        if len(key := self.settings.api_key.get_secret_value()) > 7:
            said = said.replace(key, "***")
        url = self.settings.base_url
        if status in _PROXY_STATUSES and url.startswith("http:") and (advice := network.proxy_advice(url)):
            return ModelError(Fault.OUTAGE, f"HTTP {status} {said}", advice)
        return diagnose(status, said)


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
