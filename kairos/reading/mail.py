"""The headers, the text and the attachments of a MIME message."""

import codecs
import email
import email.header
from contextlib import suppress
from dataclasses import dataclass
from email.errors import MessageError
from email.message import Message

from kairos.errors import Refusal
from kairos.reading.content import Content, of_text
from kairos.reading.markup import text_in_html
from kairos.reading.packages import BROKEN
from kairos.text.charsets import decode_text

MOST_ATTACHMENTS = 20
_HEADERS = {"Subject": "主题", "From": "发件人", "To": "收件人", "Cc": "抄送", "Date": "日期"}


@dataclass(frozen=True)
class Mail:
    body: Content
    attachments: list[tuple[str, bytes]]
    """Names and bytes."""


def parse_mail(data: bytes) -> Mail:
    try:
        return _parse(email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip()))
    except (MessageError, RecursionError, ValueError, TypeError) as error:
        raise Refusal(BROKEN) from error


def _parse(message: Message) -> Mail:
    texts: list[str] = []
    attachments: list[tuple[str, bytes]] = []
    for part in message.walk():
        texts += [f"{label}：{_header(part[name])}" for name, label in _HEADERS.items() if name in part]
        payload = part.get_payload(decode=True)
        if not isinstance(payload, bytes):
            continue
        if name := _file_name(part):
            attachments.append((name, payload))
        elif part.get_content_type() == "text/html":
            texts.append(text_in_html(_decoded(payload, part.get_content_charset())))
        elif part.get_content_type() == "text/plain":
            texts.append(_decoded(payload, part.get_content_charset()))
    if attachments:
        texts.append(f"附件：{'、'.join(name for name, _ in attachments)}")
    text = "\n".join(_without_repeats(texts))
    problem = f"只读了前 {MOST_ATTACHMENTS} 个附件。" if len(attachments) > MOST_ATTACHMENTS else ""
    if "\ufffd" in text:
        problem += "邮件里有些字的编码不对，没读出来。"
    return Mail(of_text(text, problem), attachments[:MOST_ATTACHMENTS])


def _without_repeats(texts: list[str]) -> list[str]:
    """Most messages say the same twice, as plain text and as HTML. Either may also say more."""
    lines: list[str] = []
    earlier: set[str] = set()
    for text in texts:
        own = [line.strip() for line in text.splitlines() if line.strip()]
        lines += [line for line in own if line not in earlier]
        earlier.update(own)
    return lines


def _file_name(part: Message) -> str:
    # The standard library would turn the raw GBK or UTF-8 that some programs write into question marks.
    headers = Message()
    for name, value in part.raw_items():
        if name.lower() in ("content-type", "content-disposition"):
            headers[name] = _decoded(str(value).encode("ascii", "surrogateescape"), None)
    return _header(headers.get_filename() or "")[-80:]


def _header(value: str | email.header.Header) -> str:
    pieces = email.header.decode_header(value)
    text = "".join(each if isinstance(each, str) else _decoded(each, charset) for each, charset in pieces)
    return " ".join(text.split())


def _decoded(data: bytes, declared: str | None) -> str:
    """Chinese mail programs declare GB2312 and write GBK, or declare nothing."""
    if declared and declared not in ("gb2312", "gbk"):
        with suppress(LookupError, ValueError):
            return data.decode(declared)
    decoded = decode_text(data)
    return decoded.plain if decoded else data.decode("gb18030" if declared == "gbk" else "utf-8", "replace")
