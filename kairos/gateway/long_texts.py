"""A text that would use up the sends goes as its start and its last lines, with the whole in a file."""

from pathlib import Path

from kairos.db import Database
from kairos.files import write_atomically
from kairos.gateway.splitting import FENCE, next_piece
from kairos.owner import Kind, Outbox
from kairos.owner.outbox import OutboundMessage

MOST_PIECES = 7
FILE_NAME = "全文.txt"


def is_too_long(message: OutboundMessage, characters: int) -> bool:
    """A question is always shown whole, since a yes covers exactly what was shown."""
    unsent = len(message.text) - message.position
    return unsent > MOST_PIECES * characters and not message.question and not message.file


def move_to_file(
    message: OutboundMessage, characters: int, spool: Path, db: Database, outbox: Outbox
) -> None:
    file = spool / f"text-{message.id}" / FILE_NAME
    write_atomically(file, message.text.encode())
    start, _ = next_piece(message.text, message.position, characters * 2 // 3)
    gap = f"……（太长了，共 {len(message.text)} 字，全文见文件“{FILE_NAME}”）"
    kind = Kind.REPLY if message.kind is Kind.REPLY else Kind.NOTICE
    with db.write():
        outbox.reword(message.id, f"{start}\n{gap}\n{_last_lines(message.text, characters // 9)}".rstrip())
        outbox.send(FILE_NAME, route=message.route, kind=kind, file=file, about=message.about)


def _last_lines(text: str, room: int) -> str:
    """Receipts and warnings stand at the end of a reply, and must not be left to the file."""
    after_code = text[-room:].rpartition(FENCE)[2]
    return after_code.partition("\n")[2]
