"""The gate through which text leaves the machine. Secrets go out as placeholders, which code puts back."""

import random
import re
import string
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar, cast

from sqlalchemy import Boolean, Column, Integer, Table, Text, func, insert, select, update

from kairos.db import Database, metadata
from kairos.privacy.secrets import BLANK, Secret, apart, find, plain, replaced
from kairos.text.patterns import regex

Data = TypeVar("Data")

known = Table(
    "secrets",
    metadata,
    Column("value", Text, primary_key=True),
    # Random, so that it says nothing of the value, and outside text cannot name one that it has not seen.
    Column("tag", Text, nullable=False, unique=True),
    # Whether it is hidden wherever it stands, with or without the words that gave it away.
    Column("is_sought", Boolean, nullable=False),
    Column("version", Integer, nullable=False, index=True),
)
_LATEST = select(known.c.version, known.c.tag).order_by(known.c.version.desc()).limit(1)

_LETTERS = "bcdfghjkmnpqrstvwxz"
# Models swap one kind of bracket for another.
PLACEHOLDER = regex(r"[〔\[【(（]保密 ?([a-z]{3,7})[〕\]】)）]", re.IGNORECASE)
_HIDDEN = regex(f"{PLACEHOLDER.pattern}|{BLANK}")
_PART = r"(?:[!-~]|(?<=\d) (?=\d)){4,200}+"
_CUT = regex(rf"(?<![!-~])(?P<head>{_PART})(?=…|\n```\Z|\Z)|(?<=…)(?P<tail>{_PART})")
_CHANGED_TO = regex(" ?[改换][成为]了? ?([!-~]{3,200})")
_LONG_ENOUGH = 6
_GOES_ON_BEFORE = regex(r"(?<=[0-9a-z])|(?<=\d[.:/-])")
_GOES_ON_AFTER = regex(r"[0-9a-z]|[.:/-]\d| ?[元块年]")


class Gate:
    """Its state is rows, so every gate on one database gives the same placeholders. Data is text or JSON."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._loaded = _Known(None, [])

    def hidden(self, data: Data) -> Data:
        """With a placeholder for each secret."""
        texts, before = texts_in(data), self._known()
        # Any page can call a common word a password, so of what only passes by, only codes are sought.
        found = (text[each.start : each.end] for text in texts for each in before.detected(text))
        self.learn({value for value in found if len(value) > 3 and re.search(r"\d", value)})
        now = self._known()
        values = {text[each.start : each.end] for text in texts for each in now.secrets_in(text)}
        if not values:
            return data
        self._store(values - now.tags.keys(), is_sought=False)
        tags = self._known().tags
        return reworded(
            data, lambda text: replaced(text, now.secrets_in(text), lambda v: f"〔保密{tags[v]}〕")
        )

    def restored(self, data: Data) -> Data:
        """What is put back will come by again, in words that may not show it to be a secret."""
        if not (tags := {tag.lower() for text in texts_in(data) for tag in PLACEHOLDER.findall(text)}):
            return data
        values = self._known().values
        self.learn({values[tag] for tag in tags if tag in values})
        return reworded(data, lambda text: PLACEHOLDER.sub(lambda it: values.get(it[1].lower(), it[0]), text))

    def blanked(self, text: str, blank: str = BLANK) -> str:
        """For a text that does not come back. It writes nothing."""
        return replaced(text, self._known().secrets_in(text), lambda value: blank)

    def stops(self, data: object) -> bool:
        return any(map(self._known().secrets_in, texts_in(data)))

    def learn(self, values: Collection[str]) -> None:
        """From now on these are hidden wherever they stand."""
        if values:
            self._store(set(values) - self._known().sought, is_sought=True)

    def unlearn(self, values: Collection[str]) -> None:
        self._store(set(values) & self._known().sought, is_sought=False)

    def _store(self, values: set[str], *, is_sought: bool) -> None:
        if not values:
            return
        with self._db.write() as connection:
            latest = connection.scalar(select(func.max(known.c.version))) or 0
            for version, value in enumerate(values, latest + 1):
                row = {"is_sought": is_sought, "version": version}
                while not connection.execute(update(known).where(known.c.value == value), row).rowcount:
                    tag = "".join(random.SystemRandom().choices(_LETTERS, k=5))
                    connection.execute(
                        insert(known).prefix_with("OR IGNORE"), row | {"value": value, "tag": tag}
                    )

    def _known(self) -> "_Known":
        with self._db.read() as connection:
            loaded = self._loaded
            if (latest := connection.execute(_LATEST).first()) != loaded.latest:
                loaded = self._loaded = _Known(latest, connection.execute(select(known)).all())
        return loaded


class _Known:
    """The table as it was at one moment. A conversation is sent again and again, hence the caches."""

    def __init__(self, latest: object, rows: Collection[Any]) -> None:
        self.latest = latest
        self.tags: dict[str, str] = {row.value: row.tag for row in rows}
        self.values = {tag: value for value, tag in self.tags.items()}
        self.sought: set[str] = {row.value for row in rows if row.is_sought}
        self._spellings = {each for value in self.sought for each in _spellings(plain(value))}
        self._lines = "\n".join(["", *self._spellings, ""])
        self.detected = lru_cache(512)(lambda text: find(_without_placeholders(text)))
        self.secrets_in = lru_cache(512)(lambda text: apart([*self.detected(text), *self._sought_in(text)]))

    def _sought_in(self, text: str) -> Iterator[Secret]:
        folded = plain(_without_placeholders(text)) if self._spellings else ""
        for value in (each for each in self._spellings if each in folded):
            for start, end in (each.span() for each in re.finditer(re.escape(value), folded)):
                goes_on = _GOES_ON_BEFORE.match(folded, start) or _GOES_ON_AFTER.match(folded, end)
                if len(value) >= _LONG_ENOUGH or not (value.isascii() and goes_on):
                    yield Secret(start, end)
                    if successor := _CHANGED_TO.match(folded, end):
                        yield Secret(*successor.span(1))
        # An excerpt may start or end in the middle of one.
        for cut in _CUT.finditer(folded):
            if (f"\n{cut[0]}" if cut["head"] else f"{cut[0]}\n") in self._lines:
                yield Secret(*cut.span())


def _spellings(value: str) -> set[str]:
    """8842# is also 8842, and digits may be written in groups or not."""
    digits, bare = re.sub("[ #*-]", "", value), value.strip(string.punctuation)
    return {value, *(each for each in (bare, digits * digits.isdigit()) if len(each) > 3)}


def _without_placeholders(text: str) -> str:
    return _HIDDEN.sub(lambda found: "。" * len(found[0]), text)


def reworded(data: Data, change: Callable[[str], str]) -> Data:
    """JSON with each of its texts changed."""
    if isinstance(data, str):
        return cast(Data, change(data))
    if isinstance(data, Mapping):
        return cast(Data, {key: reworded(value, change) for key, value in data.items()})
    return cast(Data, [reworded(each, change) for each in data]) if isinstance(data, list | tuple) else data


def texts_in(data: object) -> list[str]:
    texts: list[str] = []
    reworded(data, lambda text: texts.append(text) or text)  # type: ignore[func-returns-value]
    return texts
