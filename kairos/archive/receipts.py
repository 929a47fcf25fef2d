"""The one answer that each message with a file or a link gets."""

from sqlalchemy import select, update

from kairos.archive.classifiers import Event
from kairos.archive.items import Item, arrivals
from kairos.archive.surroundings import Surroundings
from kairos.db import Database
from kairos.owner import Kind, Outbox, Route


class Receipts:
    def __init__(self, db: Database, outbox: Outbox, surroundings: Surroundings) -> None:
        self._db = db
        self._outbox = outbox
        self._surroundings = surroundings

    def send(self, item: Item, event: Event | None = None) -> None:
        """Queue every receipt that is still owed for a filed item."""
        owed = (arrivals.c.item == item.id) & arrivals.c.awaiting.is_not(None)
        with self._db.write() as connection:
            waiting = connection.execute(select(arrivals).where(owed).order_by(arrivals.c.repeated)).all()
            for arrival in waiting:
                route, question = Route(arrival.awaiting), None
                lines = [f"已存档过 {item.heading}"]
                if not arrival.repeated:
                    lines = [f"已存档 {item.heading}", item.problem, item.remark]
                    if event and (offer := self._surroundings.offer_reminder(event.what, event.when, route)):
                        lines.append(offer[0])
                        question = offer[1]
                self._surroundings.on_filed(item)
                self._outbox.send(
                    "\n".join(filter(None, lines)),
                    route=route,
                    kind=Kind.RECEIPT,
                    key=f"archive:{arrival.key}",
                    about=[item.id],
                    question=question,
                )
            connection.execute(update(arrivals).where(owed).values(awaiting=None))

    def send_change(self, before: Item, after: Item) -> None:
        """Tell whoever got a receipt that a second look chose another category."""
        if after.route and after.category != before.category and not after.deleted_at:
            text = f"又看了一遍，已改存 {after.heading}（原在【{before.category}】）"
            self._surroundings.on_filed(after)
            self._outbox.send(text, route=after.route, kind=Kind.RECEIPT, about=[after.id])
