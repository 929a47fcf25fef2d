"""One configured endpoint: posts a request, names its failure, and records what it cost."""

import json
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from loguru import logger

from kairos import tls
from kairos.config import ModelSettings
from kairos.llm import wire
from kairos.llm.providers import Fault, ModelError, Quirk, diagnose
from kairos.llm.usage import Usage

if TYPE_CHECKING:
    import openai


class Endpoint:
    def __init__(self, settings: ModelSettings, usage: Usage) -> None:
        self.settings = settings
        self.quirks: set[Quirk] = set()
        self._usage = usage

    @cached_property
    def client(self) -> "openai.OpenAI":
        import openai  # 0.6 s and 50 MB, which commands that call no model do not pay

        return openai.OpenAI(
            base_url=self.settings.base_url,
            api_key=self.settings.api_key.get_secret_value() or "none",
            timeout=openai.Timeout(self.settings.timeout, connect=10),
            max_retries=0,
            http_client=openai.DefaultHttpxClient(verify=tls.trusted()),
        )

    def post(self, role: str, path: str, body: wire.Json, timeout: float | None = None) -> wire.Json:
        started_at = time.time()
        try:
            answer = self._exchange(path, body, timeout)
        except ModelError as error:
            logger.warning("{} call failed: {} {}", role, error.fault, error.detail[:500])
            self._usage.record(role, self.settings.name, started_at, {}, error.fault)
            raise
        self._usage.record(role, self.settings.name, started_at, answer.get("usage") or {}, None)
        return answer

    def _exchange(self, path: str, body: wire.Json, timeout: float | None) -> wire.Json:
        import openai

        try:
            # The SDK's typed methods walk the whole history on each call, and drop vendor fields.
            text = self.client.post(
                path, body=body, cast_to=str, options={"timeout": timeout} if timeout else {}
            )
            answer: Any = wire.joined(_events(text)) if text.startswith(("data:", ":")) else json.loads(text)
        except openai.APIStatusError as error:
            said = json.dumps(error.body, ensure_ascii=False)
            key = self.settings.api_key.get_secret_value()
            raise diagnose(error.status_code, said.replace(key, "***") if len(key) > 7 else said) from None
        except openai.APIConnectionError as error:
            raise ModelError(Fault.OUTAGE, repr(error.__cause__)) from None
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise ModelError(Fault.REQUEST, "回答不是 JSON，请检查 base_url")
        return answer


def _events(stream: str) -> list[wire.Json]:
    payloads = [line[5:].strip() for line in stream.split("\n") if line.startswith("data:")]
    return [json.loads(payload) for payload in payloads if payload != "[DONE]"]
