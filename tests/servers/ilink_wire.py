"""What the loopback iLink server demands of a request, and what the phone does with one."""

import base64
import re

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


class Violation(Exception):
    pass


def need(condition, complaint):
    if not condition:
        raise Violation(complaint)


def check_headers(name, request, body):
    headers = request.headers
    need(headers["iLink-App-Id"] == "bot", "no iLink-App-Id")
    need((headers["iLink-App-ClientVersion"] or "").isdecimal(), "no iLink-App-ClientVersion")
    need(request.command == ("GET" if name == "get_qrcode_status" else "POST"), "wrong method")
    if request.command == "GET":
        return
    need(headers["Content-Type"] == "application/json", "wrong Content-Type")
    need(headers["AuthorizationType"] == "ilink_bot_token", "wrong AuthorizationType")
    need(int(base64.b64decode(headers["X-WECHAT-UIN"], validate=True)) < 2**32, "bad X-WECHAT-UIN")
    if name == "get_bot_qrcode":
        need("Authorization" not in headers and "base_info" not in body, "the QR request is anonymous")
        return
    major, minor, patch = map(int, body["base_info"]["channel_version"].partition("/")[0].split("."))
    need(headers["iLink-App-ClientVersion"] == str(major * 65536 + minor * 256 + patch), "versions differ")
    need(major >= 2, "channel_version is not that of Tencent's plugin")
    need(re.fullmatch(r"[\w.-]{1,32}(/[\w.+-]{1,32})?", body["base_info"]["bot_agent"]), "bad bot_agent")


def check_send(message, owner, context_tokens):
    need(message["to_user_id"] == owner and message["from_user_id"] == "", "wrong sender or recipient")
    need(message["message_type"] == 2 and message["message_state"] == 2, "wrong type or state")
    need(isinstance(message["client_id"], str) and message["client_id"], "no client_id")
    need(
        "context_token" not in message or message["context_token"] in context_tokens, "foreign context_token"
    )
    need(len(message["item_list"]) == 1, "one item per message")
    item = message["item_list"][0]
    need(item["type"] != 1 or item["text_item"]["text"], "empty text")


def visible(text):
    """Outside a code fence, a bare "<" hides the rest of its line."""
    lines, fenced = [], False
    for line in text.split("\n"):
        fenced ^= line.lstrip().startswith("```")
        lines.append(line if fenced else line.partition("<")[0])
    return "\n".join(lines)


def encrypt(data, key):
    padding = 16 - len(data) % 16
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(data + bytes([padding]) * padding)


def decrypt(sealed, key):
    padded = Cipher(algorithms.AES(key), modes.ECB()).decryptor().update(sealed)
    need(len(padded) == len(sealed) and padded.endswith(padded[-1:] * padded[-1]), "bad padding")
    return padded[: -padded[-1]]
