"""Runs every request, from whichever surface: checks it, journals it and records its receipts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from uuid import uuid4

from kairos.db import Database
from kairos.errors import Refusal
from kairos.owner import Owner, Receipt, Route
from kairos.privacy.gate import PLACEHOLDER, Gate, texts_in
from kairos.tools.outputs import Result, shown, visible
from kairos.tools.registry import Call, Request, Tool
from kairos.tools.services import Services

Job = Callable[[], Result]
Finish = Callable[[list[Result]], object]
"""Stores or sends the answer. It runs in the transaction of any change that must not be made twice."""

_SENDS_A_SECRET = "⚠ 这一步会把你的密码或号码交给别的程序。"


@dataclass
class Executor:
    _db: Database
    _owner: Owner
    _services: Services
    _zone: tzinfo

    def __post_init__(self) -> None:
        self._gate = Gate(self._db)

    def approval(self, request: Request, call: Call) -> str | None:
        """What the owner must agree to before a model's request runs, if anything."""
        previews = (self._preview(each, call) for each in self._checked([request], call))
        return "\n".join(filter(None, previews)) or None

    def changes(self, request: Request, call: Call) -> set[str]:
        """The kinds of change that it would make."""
        return {each.action.changes for each in self._checked([request], call) if each.action.changes}

    def run(
        self,
        requests: Sequence[Request],
        call: Call,
        finish: Finish = lambda results: None,
        wait: Callable[[Job], Result] = lambda job: job(),
    ) -> list[Result]:
        """Raises `Refusal` if nothing was done. After a first success, a refusal is one of the results.

        `wait` runs each job that is not atomic, and may do so on another thread.
        """
        # Bound first, so that no transaction waits for a part to load.
        jobs = [
            (each.action.replay == "atomic", self._job(each, call, position))
            for position, each in enumerate(self._checked(requests, call))
        ]
        done: list[Result] = []
        try:
            for job in (job for is_atomic, job in jobs if not is_atomic):
                done.append(wait(job))
            with self._db.write():
                return self._record([*done, *(job() for is_atomic, job in jobs if is_atomic)], call, finish)
        except Refusal as refusal:
            if not done and len(requests) > 1:
                raise Refusal(f"{refusal}\n这条消息里的几件事都还没有做。") from None
            if not done:
                raise
            failure = Result.of(Receipt("", f"其余的没有做：{refusal}", outcome="failed"))
        with self._db.write():
            return self._record([*done, failure], call, finish)

    def for_owner(self, request: Request, call: Call | None = None) -> list[Receipt]:
        """For a surface that shows the answer itself, as the terminal and the page's forms do."""
        return shown(self.run([request], call or Call(uuid4().hex, Route.TERMINAL, by_owner=True)))

    def _preview(self, request: Request, call: Call) -> str | None:
        action, arguments = request.action, request.arguments
        preview = action.approval and self._services.bind(action.approval, call, arguments)()
        if _for_secrets(action) == "ask" and self._gate.stops(arguments):
            return f"{_SENDS_A_SECRET}\n{preview or visible(' '.join([action.name, *texts_in(arguments)]))}"
        return preview

    def _checked(self, requests: Sequence[Request], call: Call) -> Iterator[Request]:
        for action, given in ((each.action, each.arguments) for each in requests):
            if not call.by_owner and any(map(PLACEHOLDER.search, texts_in(given))):
                raise Refusal("参数里的〔保密…〕抄错了，请照原样再写一次。")
            if not (call.by_owner or action.covers) and _for_secrets(action) == "hide":
                given = self._gate.hidden(given)
            arguments = action.read(given, datetime.now(self._zone))
            if action.covers:
                yield from self._checked(self._services.bind(action.run, call, arguments)(), call)
            else:
                yield Request(action, arguments)

    def _job(self, request: Request, call: Call, position: int) -> Job:
        own = replace(call, key=f"{call.key}:{position}") if position else call
        bound = self._services.bind(request.action.run, own, request.arguments)

        def job() -> Result:
            with self._owner.journal.request(call.group or call.key, call.seen):
                return Result.of(bound(), request.action.changes or "")

        return job

    def _record(self, results: list[Result], call: Call, finish: Finish) -> list[Result]:
        receipts = [receipt for each in results for receipt in each.receipts]
        if call.turn is not None:
            self._owner.log.add(receipts, call.turn)
        for receipt in (each for each in receipts if each.change and call.by_owner):
            self._owner.log.announce(receipt)
        finish(results)
        return results


def _for_secrets(action: Tool) -> str:
    return action.secrets or {None: "hide", "run": "ask"}.get(action.changes, "keep")
