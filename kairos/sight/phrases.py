"""The vectors of `phrases.toml`. They are made once, and kept beside the model."""

import hashlib
import io
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kairos.files import write_atomically

if TYPE_CHECKING:
    from kairos.sight.vectors import Vector


@dataclass(frozen=True)
class Phrases:
    of_subjects: "Vector"
    """A row for each of `subjects()`."""
    of_categories: "dict[str, Vector]"
    """For each starter category, the mean of its phrases."""
    vague: "Vector"
    """The mean of the vague phrases."""
    blank: "Vector"
    """The mean of pictures that show nothing. Some phrases fit even those, and so fit everything."""


def subjects() -> list[str]:
    return [each for members in _listed()["subjects"].values() for each in members.split()]


def group_called(name: str) -> list[str]:
    """The subjects that a general word such as 美食 stands for."""
    groups = _listed()["subjects"].items()
    return [each for names, members in groups if name in names.split() for each in members.split()]


def load(folder: Path) -> Phrases:
    import numpy as np

    *of_phrases, blank = np.load(_file_in(folder))
    vectors = dict(zip(_every_phrase(), of_phrases, strict=True))

    def rows(phrases: list[str]) -> "Vector":
        return np.array([vectors[each] for each in phrases])

    categories = {name: rows(phrases).mean(axis=0) for name, phrases in _listed()["categories"].items()}
    return Phrases(rows(subjects()), categories, rows(_listed()["vague"].split()).mean(axis=0), blank)


def is_made(folder: Path) -> bool:
    """False after a release has changed the phrases, and for a file that was cut short."""
    import numpy as np

    try:
        return len(np.load(_file_in(folder))) == len(_every_phrase()) + 1
    except (OSError, ValueError, EOFError):
        return False


def make(folder: Path, vector_of: "Callable[[str], Vector]", blank: "Vector") -> None:
    import numpy as np

    made = io.BytesIO()
    np.save(made, np.array([*map(vector_of, _every_phrase()), blank]))
    write_atomically(_file_in(folder), made.getvalue())


def _file_in(folder: Path) -> Path:
    digest = hashlib.sha256("\n".join(_every_phrase()).encode()).hexdigest()
    return folder / f"phrases-{digest[:12]}.npy"


def _every_phrase() -> list[str]:
    of_categories = [each for phrases in _listed()["categories"].values() for each in phrases]
    return [*subjects(), *_listed()["vague"].split(), *of_categories]


@cache
def _listed() -> dict[str, Any]:
    return tomllib.loads((resources.files(__package__) / "phrases.toml").read_text(encoding="utf-8"))
