"""Videos, which are kept and not read."""

import re

from kairos.archive.kinds.file_kind import FileKind

_STARTS = {
    ".mov": rb"....ftypqt",
    ".mp4": rb"....ftyp(?!M4[ABP]|crx)",  # The others are sound, and a camera's raw photo.
    ".avi": rb"RIFF....AVI ",
    ".mkv": rb"\x1a\x45\xdf\xa3",
    ".flv": rb"FLV\x01",
}
_NAMES = {*_STARTS, ".m4v", ".3gp", ".webm"}
_SOUND = {".m4a", ".aac", ".mka"}


def _recognise(data: bytes, suffix: str) -> str | None:
    implied = next((each for each, start in _STARTS.items() if re.match(start, data, re.DOTALL)), None)
    if implied is None or suffix in _SOUND:
        return None
    return suffix if suffix in _NAMES else implied


VIDEO = FileKind("video", "视频", _recognise, why_unread="视频的画面和声音我读不了。")
