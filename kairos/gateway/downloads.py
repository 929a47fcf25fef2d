"""Fetches the files of one channel and hands them to the archive, in the order they came."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from loguru import logger
from pathvalidate import sanitize_filename

from kairos.archive import Archive, Item
from kairos.backoff import Backoff
from kairos.db import Database
from kairos.errors import Refusal, explain, is_disk_full
from kairos.files import write_atomically
from kairos.gateway.channel import Channel
from kairos.gateway.inbox import InboundMessage, Inbox
from kairos.owner import Kind, Outbox, Route
from kairos.owner.log import Log
from kairos.reading.formats import MAX_BYTES

PAUSES = (0.2, 1, 2, 5, 15, 30, 60, 120, 300, 600, 600)
DOWNLOAD_DELAY = 0.12
"""A download starts this long after the latest message, so that no reply competes with decoding it."""


@dataclass
class Downloader:
    route: Route
    channel: Channel
    db: Database
    inbox: Inbox
    outbox: Outbox
    archive: Archive
    log: Log
    refused: Path
    """Where a file that the archive will not take is kept."""
    _retries: dict[int, Backoff] = field(default_factory=dict)

    def step(self) -> float | None:
        files = [each for each in self.inbox.waiting() if each.kind == "file" and each.route is self.route]
        if not files:
            return None
        inbound = min(files, key=self._wait_for)
        if (wait := self._wait_for(inbound)) > 0:
            return wait
        time.sleep(max(0.0, self.inbox.last_arrival + DOWNLOAD_DELAY - time.monotonic()))
        backoff = self._retries.pop(inbound.id, None) or Backoff(PAUSES)
        try:
            self._take(inbound, self.channel.download(inbound.attachment, MAX_BYTES))
        except ConnectionError:
            if backoff.failures < len(PAUSES):
                backoff.fail()
                self._retries[inbound.id] = backoff
            else:
                self._refuse(inbound, "有一个文件试了半小时也没下载下来，没有存档。请再发一次。")
        except Exception as error:
            if is_disk_full(error):
                raise
            if not isinstance(error, Refusal):
                logger.exception("taking in message {} failed", inbound.id)
            self._refuse(inbound, explain(error))
        return 0

    def _wait_for(self, inbound: InboundMessage) -> float:
        return self._retries[inbound.id].remaining() if inbound.id in self._retries else 0.0

    def _take(self, inbound: InboundMessage, data: bytes) -> None:
        try:
            item = self.archive.intake.take_file(
                data, inbound.text, key=inbound.key, route=inbound.route, received_at=inbound.received_at
            )
        except Refusal as refusal:
            if inbound.route is Route.TERMINAL or not data:
                raise
            kept = self.refused / sanitize_filename(f"{inbound.id}-{inbound.text[-60:]}".rstrip("-"))
            write_atomically(kept, data)
            raise Refusal(f"{refusal}原文件留在 spool/refused/{kept.name}。") from None
        with self.db.write():
            finish_file(inbound, item, self.inbox, self.log)

    def _refuse(self, inbound: InboundMessage, text: str) -> None:
        with self.db.write():
            self.outbox.send(text, route=inbound.route, kind=Kind.RECEIPT)
            self.log.note("主人发来一个文件，没能存档，也看不了")
            self.inbox.finish(inbound)


def finish_file(inbound: InboundMessage, item: Item, inbox: Inbox, log: Log) -> None:
    """Inside the caller's transaction, once the archive has the file."""
    log.note(f"{'图片' if item.file_kind.is_picture else '文件'} #{item.id}")
    inbox.finish(inbound, item.id)
