"""Apprise addresses from what WeCom and a mail provider show their users."""

import re
from urllib.parse import quote, urlencode

from kairos.errors import Refusal
from kairos.upkeep.setup.model_choice import tidy


def wecom(webhook: str) -> str:
    """From a group bot's whole webhook, or its key alone."""
    if not (key := re.search(r"(?:^|[?&]key=)([0-9A-Za-z-]{20,})(?:&|$)", tidy(webhook))):
        raise Refusal("没有保存。请粘贴群机器人完整的 Webhook 地址，它以 key=… 结尾。")
    return f"wecombot://{key[1]}"


def mail(address: str, password: str, server: str) -> str:
    """The mailbox writes to itself, always encrypted."""
    if not (mailbox := re.fullmatch(r"[^@\s]+@([\w-]+(?:\.[\w-]+)+)", tidy(address))) or not tidy(password):
        raise Refusal("没有保存。请填上完整的邮箱地址（如 name@qq.com）和它的授权码。")
    if not (given := re.fullmatch(r"([\w.-]*)(?::(\d{1,5}))?", tidy(server))):
        raise Refusal("没有保存。发信服务器的写法如 smtp.example.com 或 smtp.example.com:587。")
    login, port = f"{quote(mailbox[0], '')}:{quote(tidy(password), '')}", given[2]
    fields = {"from": mailbox[0]}
    if given[1]:
        fields |= {"smtp": given[1], "mode": "starttls" if port in ("25", "587") else "ssl"}
    return f"mailtos://{login}@{mailbox[1].lower()}{f':{port}' if port else ''}?{urlencode(fields)}"
