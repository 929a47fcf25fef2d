"""The vectors of `phrases.toml`. They are made once, and kept beside the model."""

import hashlib
import io
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from kairos.archive.sight.vectors import Vector
from kairos.files import write_atomically


@dataclass(frozen=True)
class Phrases:
    subjects: list[str]
    of_subjects: Vector
    """A row for each."""
    of_categories: dict[str, Vector]
    """For each starter category, a row for each of its phrases."""
    vague: Vector
    """The mean of the vague phrases."""


def load(folder: Path) -> Phrases:
    listed, every = _listed(), _every_phrase()
    vectors = dict(zip(every, np.load(_file_in(folder)), strict=True))

    def rows(phrases: list[str]) -> Vector:
        return np.array([vectors[each] for each in phrases])

    subjects = listed["subjects"].split()
    categories = {name: rows(phrases) for name, phrases in listed["categories"].items()}
    return Phrases(subjects, rows(subjects), categories, rows(listed["vague"].split()).mean(axis=0))


def is_made(folder: Path) -> bool:
    """False after a release has changed the phrases, and for a file that was cut short."""
    try:
        return len(np.load(_file_in(folder))) == len(_every_phrase())
    except (OSError, ValueError, EOFError):
        return False


def make(folder: Path, vector_of: Callable[[str], Vector]) -> None:
    if not is_made(folder):
        made = io.BytesIO()
        np.save(made, np.array([vector_of(each) for each in _every_phrase()]))
        write_atomically(_file_in(folder), made.getvalue())


def _file_in(folder: Path) -> Path:
    digest = hashlib.sha256("\n".join(_every_phrase()).encode()).hexdigest()
    return folder / f"phrases-{digest[:12]}.npy"


def _every_phrase() -> list[str]:
    listed = _listed()
    of_categories = [each for phrases in listed["categories"].values() for each in phrases]
    return [*listed["subjects"].split(), *listed["vague"].split(), *of_categories]


@cache
def _listed() -> dict[str, Any]:
    return tomllib.loads((resources.files(__package__) / "phrases.toml").read_text(encoding="utf-8"))
