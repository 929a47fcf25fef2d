"""Fetches the files of one channel and hands them to the archive, in the order they came."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from loguru import logger
from pathvalidate import sanitize_filename

from kairos.agent import Conversation
from kairos.archive import Archive
from kairos.archive.reading.formats import MAX_BYTES
from kairos.db import Database
from kairos.errors import Refusal, explain, is_disk_full
from kairos.files import write_atomically
from kairos.gateway.channel import Channel
from kairos.gateway.inbox import Arrival, Inbox
from kairos.owner import Kind, Outbox, Route

PAUSES = (0.2, 1, 2, 5, 15, 30, 60, 120, 300, 600, 600)
HEAD_START = 0.12
"""A file rests this long first, so that words right behind it do not compete with decoding it."""


@dataclass
class Intake:
    route: Route
    channel: Channel
    db: Database
    inbox: Inbox
    outbox: Outbox
    archive: Archive
    conversation: Conversation
    refused: Path
    """Where a file that the archive will not take is kept."""
    _retries: dict[int, tuple[int, float]] = field(default_factory=dict)

    def step(self) -> float | None:
        files = [each for each in self.inbox.waiting() if each.kind == "file" and each.route is self.route]
        if not files:
            return None
        arrival = min(files, key=self._due_at)
        rest = min(HEAD_START, arrival.received_at + HEAD_START - time.time())
        if (wait := self._due_at(arrival) - time.monotonic()) > 0:
            return wait
        time.sleep(max(0.0, rest))
        failures, _ = self._retries.pop(arrival.id, (0, 0))
        try:
            self._take(arrival, self.channel.download(arrival.attachment, MAX_BYTES))
        except ConnectionError:
            if failures < len(PAUSES):
                self._retries[arrival.id] = (failures + 1, time.monotonic() + PAUSES[failures])
            else:
                self._refuse(arrival, "有一个文件试了半小时也没下载下来，没有存档。请再发一次。")
        except Exception as error:
            if is_disk_full(error):
                raise
            if not isinstance(error, Refusal):
                logger.exception("taking in message {} failed", arrival.id)
            self._refuse(arrival, explain(error))
        return 0

    def _due_at(self, arrival: Arrival) -> float:
        return self._retries.get(arrival.id, (0, 0.0))[1]

    def _take(self, arrival: Arrival, data: bytes) -> None:
        try:
            item = self.archive.take_file(
                data, arrival.text, key=arrival.key, route=arrival.route, received_at=arrival.received_at
            )
        except Refusal as refusal:
            if arrival.route is Route.TERMINAL or not data:
                raise
            kept = self.refused / sanitize_filename(f"{arrival.id}-{arrival.text[-60:]}".rstrip("-"))
            write_atomically(kept, data)
            raise Refusal(f"{refusal}原文件留在 spool/refused/{kept.name}。") from None
        with self.db.write():
            self.conversation.note(f"{'图片' if item.kind == 'image' else '文件'} #{item.id}")
            self.inbox.finish(arrival, item.id)

    def _refuse(self, arrival: Arrival, text: str) -> None:
        with self.db.write():
            self.outbox.send(text, route=arrival.route, kind=Kind.RECEIPT)
            self.conversation.note("主人发来一个文件，没能存档，也看不了")
            self.inbox.finish(arrival)
