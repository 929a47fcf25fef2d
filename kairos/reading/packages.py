"""Files that are a zip of XML, as OFD, EPUB and the newer Office formats are."""

import io
import posixpath
import zipfile
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from kairos.errors import Refusal
from kairos.reading import formats
from kairos.text.charsets import decode_text

BROKEN = "文件损坏或不完整，打不开。请重新导出再发。"


class Package:
    """Whatever is broken or past a limit raises `Refusal`. Nothing is written to disk."""

    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise Refusal(BROKEN) from error
        # Programs on Windows differ from their own references in letter case and in slashes.
        self._members = {_key(each.filename): each for each in self._zip.infolist()}

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def names(self) -> list[str]:
        """In lower case."""
        return list(self._members)

    def names_as_written(self) -> list[str]:
        return [each.filename for each in self._members.values()]

    def members(self) -> list[zipfile.ZipInfo]:
        """Two may have one name."""
        return self._zip.infolist()

    def check_size(self) -> None:
        _check(sum(each.file_size for each in self._zip.infolist()))

    def read(self, name: str, limit: int | None = None) -> bytes:
        if (member := self._members.get(_key(name))) is None:
            raise Refusal(BROKEN)
        return self.unpack(member, limit)

    def unpack(self, member: zipfile.ZipInfo, limit: int | None = None) -> bytes:
        _check(member.file_size, limit)
        # Only these two are unpacked a piece at a time.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal(BROKEN)
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size)
        except MemoryError:
            raise
        except Exception as error:  # zipfile and zlib have many kinds.
            raise Refusal(BROKEN) from error

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name, formats.MAX_XML_BYTES))


def parse_xml(data: bytes) -> Element:
    """The root, with the namespaces dropped from every tag."""
    decoded = decode_text(data)
    # None of these formats declares entities, and a few lines of them can expand to gigabytes.
    if decoded is None or "<!ENTITY" in decoded.text:
        raise Refusal(BROKEN)
    try:
        root = ElementTree.fromstring(decoded.plain.lstrip())
    except ElementTree.ParseError as error:
        raise Refusal(BROKEN) from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def beside(member: str, reference: str) -> str:
    """The member that a reference in another member leads to."""
    return _key(posixpath.join(posixpath.dirname(member), reference.strip().replace("\\", "/")))


def _key(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/").lstrip("/")).lower()


def _check(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or formats.MAX_UNPACKED_BYTES):
        raise Refusal(f"文件解压后太大（{size >> 20} MB，上限 {limit >> 20} MB）。请拆开再发。")
