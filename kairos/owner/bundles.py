"""Several files as one, since each file costs one of WeChat's few sends."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import PurePath


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    """A zip of these names and contents. A name that is taken gets a number."""
    packed = io.BytesIO()
    # Not compressed: most are pictures, and the caller may hold the database's write lock.
    with zipfile.ZipFile(packed, "w") as bundle:
        taken: set[str] = set()
        for name, content in files:
            unique, number = name, 1
            while unique.casefold() in taken:
                number += 1
                unique = f"{PurePath(name).stem} ({number}){PurePath(name).suffix}"
            taken.add(unique.casefold())
            bundle.writestr(unique, content)
    return packed.getvalue()
