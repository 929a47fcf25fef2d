"""Runs what the grammar has read, through the same commands as the slashes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from kairos import plain
from kairos.db import Database
from kairos.errors import Refusal
from kairos.gateway.commands.registry import Commands, Request, awaited
from kairos.gateway.in_view import InView, Said
from kairos.owner import Journal, Receipt
from kairos.owner.receipts import Answer, receipts_in
from kairos.plain import PlainRequest
from kairos.privacy.secrets import holds_secret

Finish = Callable[[Sequence[Receipt]], object]
"""Sends the answer. It runs in the transaction of any change that must not be made twice."""


@dataclass
class PlainRequests:
    _db: Database
    _journal: Journal
    _commands: Commands
    _in_view: InView

    def read(self, said: Said) -> list[PlainRequest]:
        return plain.read(said.inbound.text.strip(), self._in_view.situation(said))

    def run(self, said: Said, requests: Sequence[PlainRequest], finish: Finish) -> None:
        """Raises `Refusal` if nothing was done. After a first success, a refusal is a line of the answer."""
        commands = [each for each in requests if each.command]
        questions = [Receipt("", each.question, marked=False) for each in requests if each.question]
        done: list[Receipt] = []
        try:
            with self._journal.request(said.inbound.key):
                ready = [(each, self._bind(said, each, position)) for position, each in enumerate(commands)]
                for run in (run for each, run in ready if not self._is_atomic(each)):
                    done += receipts_in(run())
                with self._db.write():
                    atomic = [receipts_in(run()) for each, run in ready if self._is_atomic(each)]
                    receipts = [*done, *chain.from_iterable(atomic)]
                    if commands:
                        self._in_view.note(said.inbound, receipts, commands[-1].text)
                    finish(receipts + questions)
        except Refusal as refusal:
            if len(commands) == 1:
                raise
            if not done:
                raise Refusal(f"{refusal}\n这条消息里的几件事都还没有做。") from None
            with self._db.write():
                finish([*done, Receipt("", f"其余的没有做：{refusal}", outcome="failed")])

    def run_for_model(self, said: Said, finish: Finish, *, undoable_only: bool) -> bool:
        """Returns whether it was done. What code only half understands is left to the model."""
        requests = self.read(said)
        if not requests or not all(
            each.can_be_undone if undoable_only else each.command for each in requests
        ):
            return False
        try:
            self.run(said, requests, finish)
        except Refusal:
            return False
        return True

    def run_before_model(self, said: Said, finish: Finish) -> bool:
        """Returns whether it was done. A refusal leaves it to the model, unless the words hold a secret."""
        text = said.inbound.text
        requests = self.read(said) if plain.may_go_before_model(text) else []
        if not any(each.before_model for each in requests):
            return False
        if not any(holds_secret(each.text) for each in requests) and not holds_secret(text):
            return self.run_for_model(said, finish, undoable_only=False)
        self.run(said, requests, finish)
        return True

    def text_for(self, said: Said, request: PlainRequest) -> str:
        """What its command is given, with the numbers of the items that it points at."""
        if not request.items:
            return request.text
        numbers = self._in_view.numbers(request.items, said)
        if len(numbers) > 1 and request.change == "label":
            raise Refusal("标题和备注一次只能改一项，所以没有动。")
        # The arrow keeps a category such as 2026 from being read as one more number.
        arrow = "→" * (request.command == "move")
        return " ".join([*(f"#{each}" for each in numbers), arrow + request.text]).strip()

    def _is_atomic(self, request: PlainRequest) -> bool:
        return self._commands.get(request.command).atomic

    def _bind(self, said: Said, request: PlainRequest, position: int) -> Callable[[], Answer]:
        inbound, text = said.inbound, self.text_for(said, request)
        key = f"{inbound.key}:{position}" if position else inbound.key
        run = self._commands.bind(request.command, Request(text.strip(), key, inbound.route))
        return lambda: awaited(run())
