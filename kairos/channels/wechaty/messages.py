"""What the owner sent, read from Wechaty's messages."""

import re
from collections.abc import Callable

from pydantic import BaseModel

from kairos.channels.transfer import unsupported
from kairos.channels.wechaty.events import Message
from kairos.gateway.channel import Incoming
from kairos.text.patterns import regex

# The gateway's numbers, which are not those of the Python package's enum.
FILE, IMAGE, TEXT, LINK, VIDEO = 1, 6, 7, 14, 15
UNSUPPORTED = {
    2: "语音",
    3: "名片",
    4: "合并转发的聊天记录",
    5: "表情",
    8: "位置",
    9: "小程序",
    11: "转账",
    12: "红包",
    LINK: "这个链接",
    16: "视频号",
}
# A quote has no id here: it comes as 「name：words」, a rule of dashes, and the reply.
_QUOTE = regex(r"「[^：\n]*：(.*)」\n(?:- ){5,}-\n(.+)", re.DOTALL)


class Attachment(BaseModel, frozen=True):
    """Stored with the message, as JSON."""

    message_id: str
    picture: bool


def read(message: Message, shared_address: Callable[[str], str]) -> Incoming | None:
    """None for what nobody wrote, such as a recall or a system line."""
    key = message.id
    if message.type == TEXT and (quote := _QUOTE.fullmatch(message.text)):
        return Incoming(key, "text", quote[2], quoted_text=quote[1])
    if message.type == TEXT and message.text:
        return Incoming(key, "text", message.text)
    if message.type in (FILE, IMAGE, VIDEO):
        attachment = Attachment(message_id=key, picture=message.type == IMAGE)
        return Incoming(
            key, "file", "" if attachment.picture else message.filename, attachment.model_dump_json()
        )
    # Only the address: the card's title is a stranger's words, and would pass for the owner's.
    if message.type == LINK and re.fullmatch(r"https?://\S+", address := shared_address(key)):
        return Incoming(key, "text", address)
    return unsupported(key, UNSUPPORTED[message.type]) if message.type in UNSUPPORTED else None
