"""The words and shapes of `printed.toml`, ready to match, and the weights that training has left."""

import gzip
import json
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any


@dataclass(frozen=True)
class Kind:
    """Of an item or an event. `printed.toml` explains the fields."""

    name: str
    called: str
    signs: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    before: str = ""
    after: str = ""
    verb: str = ""
    lead: int = 60
    along: str = ""
    is_due: bool = False


@cache
def table(file: str) -> dict[str, Any]:
    return tomllib.loads((resources.files(__package__) / f"{file}.toml").read_text(encoding="utf-8"))


@cache
def learnt(file: str) -> dict[str, dict[str, float]]:
    return dict(json.loads(gzip.decompress((resources.files(__package__) / f"{file}.json.gz").read_bytes())))


@cache
def compiled(written: str) -> re.Pattern[str]:
    parts = table("printed")["cues"] | table("printed")["parts"]
    tight = "".join(written.split()).replace("_", " ")
    return re.compile(re.sub(r"(?<!\?P)<(\w+)>", lambda it: f"(?:{compiled(parts[it[1]]).pattern})", tight))


def cue(name: str) -> re.Pattern[str]:
    return compiled(table("printed")["cues"][name])


@cache
def kinds() -> dict[str, Kind]:
    return {name: Kind(name, **each) for name, each in table("printed")["kinds"].items()}


def due_by(before: str, after: str) -> Kind | None:
    """The kind of last day, if the words around a date make it one."""
    due = (each for each in kinds().values() if each.before)
    return next(
        (e for e in due if compiled(e.before).search(before) or compiled(e.after).search(after)), None
    )
