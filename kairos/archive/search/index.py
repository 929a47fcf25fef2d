"""The substring index.

Chinese has no spaces, so text is indexed by its runs of one and two characters, and of three in ASCII,
where pairs are too common to narrow a search. FTS5 keeps no positions: it only names the items that
hold every run of a term, and the term itself is then looked for in their folded text.
"""

import string
import sys
from collections.abc import Mapping, Sequence
from itertools import pairwise

from sqlalchemy import Column, Connection, Integer, Table, Text, column, delete, insert, select, table, update

from kairos.archive.search.spelling import Term, respellings, squeeze
from kairos.db import Database, metadata
from kairos.text.patterns import regex

folded = Table(
    "archive_folded",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("labels", Text, nullable=False),
    Column("body", Text, nullable=False),
)
fts = table("archive_fts", column("rowid", Integer), column("grams", Text), column("archive_fts", Text))

_ASCII_TRIPLES = regex(r"(?=([!-~]{3}))")
# FTS5 splits at ASCII punctuation. Its full-width forms never occur in folded text, so they stand in.
_WIDENED = {ord(each): ord(each) + 0xFEE0 for each in string.punctuation}
_IN_LABELS = "Ｌ"
_MOST_GRAMS = 30
_MOST_LOOKUPS = 1000
_UPGRADE_UNTIL = "archive.respell_until"
_UPGRADE_BATCH = 200


def expression(terms: Sequence[str], *, in_labels: bool = False) -> str:
    """What FTS5 is asked. Every item that holds all of the squeezed `terms` matches it."""
    grams = []
    for term in terms:
        triples = _ASCII_TRIPLES.findall(term)
        pairs = [a + b for a, b in pairwise(term) if not (triples and (a + b).isascii())]
        runs = triples + pairs or [term]
        grams += runs[:: -(-len(runs) // _MOST_GRAMS)]
    mark = _IN_LABELS if in_labels else ""
    return " ".join(f'"{mark}{gram.translate(_WIDENED)}"' for gram in dict.fromkeys(grams))


def any_form(term: Term, *, in_labels: bool = False) -> str:
    """What FTS5 is asked for one term in any of its spellings."""
    return "(" + " OR ".join(f"({expression([form], in_labels=in_labels)})" for form in term.forms) + ")"


def newest(connection: Connection, wanted: str, limit: int, last: int = sys.maxsize) -> list[int]:
    """The items up to number `last` that match an expression, newest first."""
    matching = select(fts.c.rowid).where(fts.c.archive_fts.match(wanted), fts.c.rowid <= last)
    return list(connection.scalars(matching.order_by(fts.c.rowid.desc()).limit(limit)))


def put(
    connection: Connection,
    number: int,
    *,
    labels: Sequence[str] | None = None,
    body: Sequence[str] | None = None,
) -> None:
    """Index an item's labels, its body or both. What is not given stays."""
    old = connection.execute(select(folded).where(folded.c.id == number)).first()
    if old and labels is not None and body is None:
        _replace_labels(connection, number, old.labels, _indexed(labels), old.body)
        return
    old_labels, old_body = drop(connection, number)
    new_labels = old_labels if labels is None else _indexed(labels)
    new_body = old_body if body is None else _indexed(body)
    connection.execute(insert(folded), {"id": number, "labels": new_labels, "body": new_body})
    connection.execute(insert(fts), {"rowid": number, "grams": _document(new_labels, new_body)})


def put_new(connection: Connection, labels: Mapping[int, Sequence[str]]) -> None:
    """Index the labels of items that are not in the index yet, by their numbers."""
    texts = {number: _indexed(each) for number, each in labels.items()}
    connection.execute(insert(folded), [{"id": n, "labels": text, "body": ""} for n, text in texts.items()])
    connection.execute(insert(fts), [{"rowid": n, "grams": _document(text, "")} for n, text in texts.items()])


def needs_upgrade(db: Database) -> bool:
    return bool(db.get(_UPGRADE_UNTIL) != 0)


def upgrade(db: Database) -> float | None:
    """Adds the other spellings to a few rows that 0.1.0 may have indexed, newest first. A worker's step."""
    if not needs_upgrade(db):
        return None
    with db.write() as connection:
        older = select(folded).where(folded.c.id <= db.get(_UPGRADE_UNTIL, sys.maxsize))
        rows = connection.execute(older.order_by(folded.c.id.desc()).limit(_UPGRADE_BATCH)).all()
        for number, *texts in rows:
            labels, body = (text.split("\n") for text in texts)
            if [_indexed(labels), _indexed(body)] != texts:
                put(connection, number, labels=labels, body=body)
        db.set(_UPGRADE_UNTIL, rows[-1].id - 1 if len(rows) == _UPGRADE_BATCH else 0)
    return 0


def _indexed(fields: Sequence[str]) -> str:
    """A line for each field, then one for each stretch that has another spelling."""
    lines = [squeeze(each) for each in fields]
    known = set(lines)
    return "\n".join([*lines, *(each for line in lines for each in respellings(line) if each not in known)])


def _replace_labels(connection: Connection, number: int, old: str, new: str, body: str) -> None:
    """Touches only the runs that change: those of a long body take seconds to work out and to write."""
    before, after = _grams(old), _grams(new)
    gone, come = before - after, after - before
    in_body = _grams(body) if len(gone) > _MOST_LOOKUPS else {gram for gram in gone if gram in body}
    forget = {"archive_fts": "delete", "rowid": number, "grams": _tokens(gone - in_body, gone)}
    connection.execute(insert(fts), forget)
    connection.execute(insert(fts), {"rowid": number, "grams": _tokens(come, come)})
    connection.execute(update(folded).where(folded.c.id == number).values(labels=new))


def drop(connection: Connection, number: int) -> tuple[str, str]:
    old = connection.execute(select(folded).where(folded.c.id == number)).first()
    if old is None:
        return "", ""
    # A table without content forgets a row only when it is given the same tokens again.
    forget = {"archive_fts": "delete", "rowid": number, "grams": _document(old.labels, old.body)}
    connection.execute(insert(fts), forget)
    connection.execute(delete(folded).where(folded.c.id == number))
    return old.labels, old.body


def _document(labels: str, body: str) -> str:
    named = _grams(labels)
    return _tokens(named | _grams(body), named)


def _tokens(anywhere: set[str], in_labels: set[str]) -> str:
    return " ".join(anywhere | {_IN_LABELS + gram for gram in in_labels}).translate(_WIDENED)


def _grams(text: str) -> set[str]:
    grams: set[str] = set()
    for field in text.split("\n"):
        grams.update(field, map("".join, pairwise(field)), _ASCII_TRIPLES.findall(field))
    return grams
