"""Tokens, cache hits and time, for each call."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, Float, Integer, Table, Text, func, insert, select

from kairos.db import Database, metadata
from kairos.llm.providers import ACCOUNT_FAULTS, Fault, describe

ROLES = {
    "chat": "聊天",
    "filing": "归档",
    "vision": "看图",
    "bills": "读票据",
    "facts": "读要点",
    "extraction": "整理记忆",
    "consolidation": "精简记忆",
    "summary": "对话摘要",
    "planner": "计划",
    "review": "审查",
    "requests": "核对原话",
    "scheduled_task": "定时任务",
    "todos": "待办排序",
    "trial": "试连",
    "brief": "简报",
    "search": "联网搜索",
    "embedding": "语义索引",
}

calls = Table(
    "model_calls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("role", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("started_at", Float, nullable=False, index=True),
    Column("seconds", Float, nullable=False),
    Column("prompt_tokens", Integer, nullable=False),
    Column("cached_tokens", Integer, nullable=False),
    Column("completion_tokens", Integer, nullable=False),
    Column("fault", Text),
    Column("explanation", Text),
)
_ADD = insert(calls)


@dataclass(frozen=True)
class Total:
    role: str
    calls: int
    failures: int
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    seconds: float


class Usage:
    def __init__(self, db: Database) -> None:
        self._db = db

    def record(
        self,
        role: str,
        model: str,
        started_at: float,
        reported: Mapping[str, Any],
        fault: str | None,
        explanation: str | None = None,
    ) -> None:
        cached = (
            (reported.get("prompt_tokens_details") or {}).get("cached_tokens")
            or reported.get("prompt_cache_hit_tokens")
            or reported.get("cached_tokens")
        )
        row = {
            "role": role,
            "model": model,
            "started_at": started_at,
            "seconds": time.time() - started_at,
            "prompt_tokens": reported.get("prompt_tokens") or 0,
            "cached_tokens": cached or 0,
            "completion_tokens": reported.get("completion_tokens") or 0,
            "fault": fault,
            "explanation": explanation,
        }
        with self._db.write(sync=False) as connection:
            connection.execute(_ADD, row)

    def last_failure(self, since: float) -> tuple[float, str] | None:
        """The time of the latest call that failed, and why. Whoever ran a trial was told at the time."""
        failed = select(calls).where(
            calls.c.started_at >= since, calls.c.fault.is_not(None), calls.c.role != "trial"
        )
        with self._db.read() as connection:
            row = connection.execute(failed.order_by(calls.c.started_at.desc()).limit(1)).first()
        return (row.started_at, row.explanation or describe(Fault(row.fault))) if row else None

    def account_fault(self, model: str) -> tuple[float, Fault] | None:
        """When and why the provider refused the account, unless the model has answered since."""
        # A trial that fails was of settings that were never saved.
        refused = calls.c.fault.in_(ACCOUNT_FAULTS) & (calls.c.role != "trial")
        query = select(calls.c.started_at, calls.c.fault).where(
            calls.c.model == model, calls.c.fault.is_(None) | refused
        )
        with self._db.read() as connection:
            row = connection.execute(query.order_by(calls.c.started_at.desc()).limit(1)).first()
        return (row.started_at, Fault(row.fault)) if row and row.fault else None

    def totals(self, since: float, until: float = float("inf")) -> list[Total]:
        summed = (calls.c.prompt_tokens, calls.c.cached_tokens, calls.c.completion_tokens, calls.c.seconds)
        query = (
            select(calls.c.role, func.count(), func.count(calls.c.fault), *map(func.sum, summed))
            .where(calls.c.started_at >= since, calls.c.started_at < until)
            .group_by(calls.c.role)
        )
        with self._db.read() as connection:
            return [Total(*row) for row in connection.execute(query)]
