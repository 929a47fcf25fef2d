"""The small files under `secrets/` in which a channel keeps what it must know after a restart."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from kairos.errors import Refusal
from kairos.files import write_atomically

Record = TypeVar("Record", bound=BaseModel)
Result = TypeVar("Result")

PAUSES = (0.01, 0.03, 0.1, 0.3, 0.5)


class SecretFile(Generic[Record]):
    """One record. It is read anew each time, because `kairos login` writes beside a running daemon."""

    def __init__(self, path: Path, shape: type[Record]) -> None:
        self._path = path
        self._shape = shape

    def read(self) -> Record | None:
        try:
            return self._shape.model_validate_json(_when_free(lambda: self._path.read_text("utf-8-sig")))
        except FileNotFoundError:
            return None
        except (ValidationError, UnicodeDecodeError):
            raise Refusal(f"{self._path} 损坏了。删掉它，再运行 kairos login。") from None

    def write(self, record: Record) -> None:
        _when_free(lambda: write_atomically(self._path, record.model_dump_json().encode()))

    def delete(self) -> None:
        _when_free(lambda: self._path.unlink(missing_ok=True))


def _when_free(access: Callable[[], Result]) -> Result:
    """On Windows, one process's read of a file and another's replacing it deny each other for a moment."""
    for pause in PAUSES:
        with suppress(PermissionError):
            return access()
        time.sleep(pause)
    return access()
