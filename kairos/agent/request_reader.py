"""Reads what the owner asks for, with a model call that sees the owner's words and no outside text."""

import time
from collections.abc import Sequence
from datetime import tzinfo
from functools import lru_cache

from loguru import logger
from pydantic import BaseModel, ConfigDict

from kairos.agent.cancellation import Cancellation
from kairos.agent.pending_input import clock
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.providers import ModelError


class Requests(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    requests: list[str]


class RequestReader:
    def __init__(self, model: Model | None, cancellation: Cancellation, zone: tzinfo) -> None:
        self._model, self._zone = model, zone
        self._cancellation = cancellation
        self.read = lru_cache(maxsize=16)(self._read)
        """One model call serves every tool call of a kind in a turn, both its approval and its run."""

    def _read(self, turn: int, words: str, action: str) -> Sequence[str]:
        """With no usable answer nothing counts as requested, and so the owner is asked."""
        model, task = self._model, prompt("kairos.agent", "requests")
        if model is None:
            return ()
        material = f"操作：{action}\n{clock(time.time(), self._zone)}\n主人的话：{words}"
        try:
            answer = self._cancellation.wait_for(lambda: model.ask_json(task, material, Requests))
        except ModelError as error:
            logger.warning("could not read what turn {} asks for: {}", turn, error.fault)
            return ()
        return tuple(each.strip() for each in answer.requests if each.strip())
