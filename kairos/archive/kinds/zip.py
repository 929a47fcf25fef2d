"""A zip, and the files in a zip or a mail, each of which becomes an item."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.archive.kinds.mail import MAIL
from kairos.errors import Refusal
from kairos.reading import formats
from kairos.reading.content import Content, Progress, of_text
from kairos.text.charsets import decode_text

MOST_FILES = 100
DEEPEST = 3
_LOCKED, _NAMED_IN_UTF8 = 0x1, 0x800


class _PastALimit(Exception):
    pass


@dataclass
class Unpacked:
    files: list[tuple[str, bytes]] = field(default_factory=list)
    """Names and bytes. A zip inside is replaced by its files."""
    problems: list[str] = field(default_factory=list)
    _count: int = 0
    _size: int = 0

    @classmethod
    def of(cls, kind: FileKind, data: bytes) -> "Unpacked":
        """Past a limit it holds no file, since an arbitrary part would pass for the whole."""
        unpacked = cls()
        try:
            unpacked._open(kind, data, 1)
        except (_PastALimit, Refusal) as cause:
            return cls([], [f"只存了原件，没有解开：{cause}"])
        return unpacked

    def _open(self, kind: FileKind, data: bytes, depth: int) -> None:
        if kind in (MAIL, ZIP) and depth > DEEPEST:
            raise _PastALimit(f"里面套了不止 {DEEPEST} 层。请解开再发。")
        if kind is ZIP:
            self._open_zip(data, depth)
        elif kind is MAIL:
            from kairos.reading.embedded import is_logo
            from kairos.reading.mail import parse_mail

            for name, attached in parse_mail(data).attachments:
                self._reserve(len(attached))
                if not is_logo(attached):
                    with suppress(Refusal):  # The mail's own reading names it.
                        self._add(name, attached, depth)

    def _open_zip(self, data: bytes, depth: int) -> None:
        from kairos.archive.storage.listing import is_litter
        from kairos.reading.packages import Package

        package = Package(data)
        for member in package.members():
            name = member.filename
            with suppress(UnicodeError):  # Windows writes names in GBK, and does not say so.
                if not member.flag_bits & _NAMED_IN_UTF8 and (
                    decoded := decode_text(member.orig_filename.encode("cp437"))
                ):
                    name = decoded.text
            path = [each for each in name.replace("\\", "/").split("/") if each not in (".", "..")]
            if not path or not path[-1] or any(map(is_litter, path)):
                continue
            if member.flag_bits & _LOCKED:
                raise Refusal("压缩包有密码。请解开再发。")
            self._reserve(member.file_size)
            try:
                formats.check_size(member.file_size)
                self._add(path[-1], package.unpack(member), depth)
            except Refusal as refusal:
                self.problems.append(f"里面的 {path[-1][-60:]} 没取出来：{refusal}")

    def _reserve(self, size: int) -> None:
        self._count, self._size = self._count + 1, self._size + size
        if self._count > MOST_FILES or self._size > formats.MAX_UNPACKED_BYTES:
            limits = f"{MOST_FILES} 个，共 {formats.MAX_UNPACKED_BYTES >> 20} MB"
            raise _PastALimit(f"里面的文件太多或太大（上限 {limits}）。请分开再发。")

    def _add(self, name: str, data: bytes, depth: int) -> None:
        from kairos.archive.kinds import KINDS, identify

        if (kind := KINDS[identify(data, name).kind]) is not ZIP:
            self.files.append((name, data))
        self._open(kind, data, depth + 1)


def _recognise(data: bytes, suffix: str) -> str | None:
    return ".zip" if data.startswith((b"PK\3\4", b"PK\5\6")) and suffix in ("", ".zip") else None


def _read(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    unpacked = Unpacked.of(ZIP, path.read_bytes())
    more = f"还有 {len(unpacked.problems) - 3} 个也没取出来。" * (len(unpacked.problems) > 3)
    return of_text("\n".join(name for name, _ in unpacked.files), "".join(unpacked.problems[:3]) + more), 1


ZIP = FileKind("zip", "压缩包", _recognise, _read)
