"""The one answer that each message with a file or a link gets."""

from sqlalchemy import select, update

from kairos.archive.dependencies import Description
from kairos.archive.secrecy import IS_SECRET
from kairos.archive.storage.files import FileStore
from kairos.archive.storage.items import Item, arrivals
from kairos.db import Database
from kairos.owner import Kind, Owner, Receipt, Route

HELD_IN_SPOOL = "存档文件夹现在写不进去，文件先放在 spool/incoming，等能写了我会挪进去。"


def filing_receipt(item: Item, verb: str = "已存档") -> Receipt:
    words, title = f"{verb} {item.place}", f"《{item.title}》"
    return Receipt("archive", words, (item.id,), title, category=item.category, foreign=True, marked=False)


class Receipts:
    def __init__(self, db: Database, files: FileStore, owner: Owner) -> None:
        self._files = files
        self._db = db
        self._outbox, self._log = owner.outbox, owner.log

    def send(self, item: Item, described: Description | None = None) -> None:
        """Queue every receipt that is still owed for a filed item."""
        described = described or Description()
        owed = (arrivals.c.item == item.id) & arrivals.c.awaiting.is_not(None)
        with self._db.write() as connection:
            waiting = connection.execute(select(arrivals).where(owed).order_by(arrivals.c.repeated)).all()
            for arrival in waiting:
                lines = [filing_receipt(item, "已存档过").text]
                if not arrival.repeated:
                    lines = [filing_receipt(item).text + described.summary, item.problem, item.remark]
                    lines += [
                        IS_SECRET * item.secret,
                        HELD_IN_SPOOL * self._files.is_held(item),
                        *described.remarks,
                    ]
                self._log.announce(filing_receipt(item))
                self._outbox.send(
                    "\n".join(filter(None, lines)),
                    route=Route(arrival.awaiting),
                    kind=Kind.RECEIPT,
                    key=f"archive:{arrival.key}",
                    about=[item.id],
                    question=None if arrival.repeated else described.question,
                )
            connection.execute(update(arrivals).where(owed).values(awaiting=None))

    def send_readable(self, item: Item) -> None:
        """The receipt may have said that its content could not be read."""
        if item.route:
            text = f"{item.place}的内容读出来了，现在能搜到。"
            self._outbox.send(text, route=item.route, kind=Kind.ASIDE, about=[item.id])

    def send_change(self, before: Item, after: Item) -> None:
        """Tell whoever got a receipt that a second look chose another category."""
        if after.route and after.category != before.category and not after.deleted_at:
            text = f"又看了一遍，已改存 {after.heading}（原在【{before.category}】）"
            self._log.announce(filing_receipt(after))
            self._outbox.send(text, route=after.route, kind=Kind.RECEIPT, about=[after.id])
