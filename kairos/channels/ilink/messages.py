"""What the owner sent, read from iLink's messages."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from loguru import logger
from pydantic import BaseModel, ValidationError, model_validator

from kairos.channels.ilink.account import Context, Login
from kairos.channels.ilink.api import Json
from kairos.channels.ilink.media import Attachment
from kairos.channels.transfer import unsupported
from kairos.gateway.channel import Incoming
from kairos.text.charsets import well_formed

FROM_BOT = 2
TEXT, IMAGE, VOICE, FILE, VIDEO = 1, 2, 3, 4, 5
UNKNOWN_QUOTE = "（微信没有给出被引用的内容）"


class _Wire(BaseModel, frozen=True, coerce_numbers_to_str=True):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: Any) -> Any:
        """An unused field may come as "", 0, [] or null, whatever its type."""
        if not isinstance(fields, dict):
            return fields
        return {k: well_formed(v) if isinstance(v, str) else v for k, v in fields.items() if v}


class _Media(_Wire, frozen=True):
    encrypt_query_param: str = ""
    full_url: str = ""
    aes_key: str = ""


class _Content(_Wire, frozen=True):
    text: str = ""
    file_name: str = ""
    aeskey: str = ""
    media: _Media = _Media()


class _Item(_Wire, frozen=True):
    type: int = 0
    msg_id: str = ""
    text_item: _Content = _Content()
    voice_item: _Content = _Content()
    image_item: _Content = _Content()
    file_item: _Content = _Content()
    video_item: _Content = _Content()


class _Quote(_Wire, frozen=True):
    svr_id: str = ""
    title: str = ""
    message_item: _Item = _Item()


class _QuotingItem(_Item, frozen=True):
    ref_msg: _Quote | None = None


class _Message(_Wire, frozen=True):
    message_id: str = ""
    item_list: list[_QuotingItem] = []


def owners(messages: object, login: Login) -> list[Json]:
    """Only what the owner wrote to the bot directly. Any field may be missing, `message_type` too."""
    return [
        message
        for message in (messages if isinstance(messages, list) else [])
        if isinstance(message, dict)
        and message.get("from_user_id") == login.owner_id
        and message.get("message_type") != FROM_BOT
        and not message.get("group_id")
    ]


def newest_context(messages: Sequence[Json], login: Login) -> Context | None:
    contexts = [
        Context(bot_id=login.bot_id, token=token, issued_ms=issued if isinstance(issued, int) else 0)
        for token, issued in ((m.get("context_token"), m.get("create_time_ms")) for m in reversed(messages))
        if token and isinstance(token, str)
    ]
    return max(contexts, key=lambda context: context.issued_ms, default=None)


def read(raw: Json) -> list[Incoming]:
    """Never empty and never raises, so one strange message cannot hold up the rest."""
    try:
        message = _Message.model_validate(raw)
    except ValidationError as error:
        logger.warning("unreadable message: {}", [problem["loc"] for problem in error.errors()])
        return [unsupported(_derived_key(raw), "这种消息")]
    items = message.item_list or [_QuotingItem()]
    key = message.message_id or items[0].msg_id or _derived_key(raw)
    sent_at = created / 1000 if isinstance(created := raw.get("create_time_ms"), int) else None
    parts = [
        _with_quote(_incoming(f"{key}#{position}" if position else key, item), item.ref_msg)
        for position, item in enumerate(items)
    ]
    return [replace(part, sent_at=sent_at) for part in parts]


def _derived_key(raw: Json) -> str:
    """Not from the context token, which a redelivery may change."""
    lasting = [raw.get(field) for field in ("from_user_id", "create_time_ms", "seq", "item_list")]
    return hashlib.sha256(json.dumps(lasting, sort_keys=True).encode()).hexdigest()[:32]


def _incoming(key: str, item: _Item) -> Incoming:
    if item.type == TEXT and item.text_item.text:
        return Incoming(key, "text", item.text_item.text)
    if item.type == VOICE and item.voice_item.text.strip():
        return Incoming(key, "text", item.voice_item.text)
    if item.type == VOICE:
        return Incoming(key, "unsupported", "这条语音微信没有转出文字，请再说一遍或者打字。")
    content = {IMAGE: item.image_item, FILE: item.file_item, VIDEO: item.video_item}.get(item.type)
    if content is None:
        return unsupported(key, "这种消息")
    attachment = Attachment(
        url=content.media.full_url,
        parameter=content.media.encrypt_query_param,
        hex_key=content.aeskey,
        base64_key=content.media.aes_key,
        picture=item.type == IMAGE,
    )
    return Incoming(key, "file", content.file_name, attachment.model_dump_json(exclude_defaults=True))


def _with_quote(incoming: Incoming, quote: _Quote | None) -> Incoming:
    if quote is None:
        return incoming
    inner = quote.message_item
    quoted_id = quote.svr_id or inner.msg_id
    text = inner.text_item.text or inner.voice_item.text or inner.file_item.file_name or quote.title
    return replace(incoming, quoted_id=quoted_id, quoted_text=text or ("" if quoted_id else UNKNOWN_QUOTE))
