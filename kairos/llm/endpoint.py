"""One configured endpoint: posts a request with the openai SDK, names its failure, and records its cost."""

import json
import math
import time
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from loguru import logger

from kairos import __version__, deadline
from kairos.config import ModelSettings
from kairos.llm import wire
from kairos.llm.messages import well_formed
from kairos.llm.providers import Fault, ModelError, ModelTimeout, Quirk, diagnose
from kairos.llm.usage import Usage
from kairos.privacy.gate import Gate

if TYPE_CHECKING:
    import httpx2
    import openai

MAX_ANSWER_BYTES = 64 * 2**20
LONGEST_RETRY_AFTER = 3600.0
# How an HTTP proxy reports its own failures for an `http://` address.
_PROXY_STATUSES = (407, 502, 503, 504)


class Endpoint:
    def __init__(self, settings: ModelSettings, usage: Usage, gate: Gate) -> None:
        self.settings = settings
        self.gate = gate
        self.quirks: set[Quirk] = set()
        self._usage = usage
        self._not_before = 0.0

    @cached_property
    def sdk(self) -> "openai.OpenAI":
        """Built on first use: the import takes over half a second, which most commands need not pay."""
        import openai

        from kairos import network

        class Client(openai.OpenAI):
            @property
            def default_headers(self) -> dict[str, str | openai.Omit]:
                """The SDK's own would send what the shell's `OPENAI_…` variables hold to any vendor."""
                return {"Content-Type": "application/json", "User-Agent": f"Kairos/{__version__}"}

        address, _, query = self.settings.base_url.partition("?")
        return Client(
            base_url=address,
            default_query=dict(parse_qsl(query)),
            api_key=self.settings.api_key.get_secret_value() or "none",
            max_retries=0,
            http_client=network.client(max_bytes=MAX_ANSWER_BYTES, follow_redirects=True),
        )

    def post(self, role: str, path: str, body: wire.Json, timeout: float | None = None) -> wire.Json:
        """The one way to a provider. The timeout is for the whole answer, however steadily its bytes come."""
        body, started_at = wire.through(self.gate, body), time.time()
        if (wait := self._not_before - started_at) > 0:
            raise ModelError(Fault.OUTAGE, "Retry-After", f"服务商要求 {math.ceil(wait)} 秒后再试。")
        try:
            answer = self._exchange(path, body, timeout or self.settings.timeout)
            wire.check(answer, body, self.settings)
        except ModelError as error:
            logger.warning("{} call failed: {} {}", role, error.fault, error.detail[:500])
            self._usage.record(role, self.settings.name, started_at, {}, error.fault, str(error))
            raise
        self._usage.record(role, self.settings.name, started_at, answer.get("usage") or {}, None)
        return answer

    def _exchange(self, path: str, body: wire.Json, timeout: float) -> wire.Json:
        import httpx2
        import openai

        from kairos import network

        options: openai.RequestOptions = {"timeout": openai.Timeout(timeout, connect=10)}
        # The SDK's typed methods would walk the whole history at each call.
        post = partial(self.sdk.post, path, body=body, cast_to=httpx2.Response, options=options)
        try:
            return self._read(deadline.within(timeout, post))
        except openai.APIStatusError as error:
            refusal = self._refusal(error.status_code, error.body)
            if refusal.fault is Fault.OUTAGE:
                self._not_before = time.time() + _retry_after(error.response)
            raise refusal from None
        except (openai.APIConnectionError, OSError, UnicodeError) as error:
            cause, advice = error.__cause__ or error, network.proxy_advice(self.settings.base_url)
            if isinstance(cause, TimeoutError | httpx2.ReadTimeout) or isinstance(error, TimeoutError):
                raise ModelTimeout(timeout, advice) from None
            if isinstance(cause, network.TooLarge):
                raise ModelError(Fault.BAD_ANSWER, repr(cause), "它的回答一直不结束。") from None
            raise ModelError(Fault.OUTAGE, repr(cause), advice) from None
        except openai.APIError as error:  # an event in a stream
            raise wire.failure_in({"error": well_formed(error.body)}) from None

    def _read(self, response: "httpx2.Response") -> wire.Json:
        # Some providers send blank lines while the model thinks, and some stream unasked.
        is_stream = response.content.lstrip().startswith((b"data:", b":"))
        try:
            answer = well_formed(self._joined(response) if is_stream else response.json())
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise ModelError(Fault.REQUEST, "回答不是 JSON，请检查地址")
        return answer

    def _joined(self, response: "httpx2.Response") -> wire.Json:
        """A streamed answer in the shape of a whole one."""
        from openai import Stream
        from openai.lib.streaming.chat import ChatCompletionStreamState
        from openai.types.chat import ChatCompletionChunk

        state: ChatCompletionStreamState[None] = ChatCompletionStreamState()
        try:
            for chunk in Stream(cast_to=ChatCompletionChunk, response=response, client=self.sdk):
                state.handle_chunk(chunk)
            whole = state.current_completion_snapshot
            is_finished = bool(whole.choices[0].finish_reason)
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError):
            is_finished = False  # The SDK takes each event to be whole and well formed.
        if not is_finished:
            raise wire.broke_off("the stream ended early")
        return whole.to_dict(warnings=False)

    def _refusal(self, status: int, body: object) -> ModelError:
        from kairos import network

        said = json.dumps(well_formed(body), ensure_ascii=False)
        if len(key := self.settings.api_key.get_secret_value()) > 7:
            said = said.replace(key, "***")
        url = self.settings.base_url
        if status in _PROXY_STATUSES and url.startswith("http:") and (advice := network.proxy_advice(url)):
            return ModelError(Fault.OUTAGE, f"HTTP {status} {said}", advice)
        return diagnose(status, said)


def _retry_after(response: "httpx2.Response") -> float:
    """The header gives seconds or a date."""
    said = response.headers.get("Retry-After", "0")
    try:
        seconds = parsedate_to_datetime(said).timestamp() - time.time() if ":" in said else float(said)
    except (ValueError, OverflowError):
        return 0
    return min(seconds, LONGEST_RETRY_AFTER) if seconds > 0 else 0
