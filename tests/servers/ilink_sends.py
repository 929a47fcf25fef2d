"""What the loopback iLink server does with a send: limits, faults, the CDN, and what the phone shows."""

import base64
import hashlib
import re
import secrets
import time
from dataclasses import dataclass
from urllib.parse import urlencode

from tests.servers.ilink_http import HANG_UP
from tests.servers.ilink_wire import check_send, decrypt, need, visible

REFUSED = {"ret": -2, "errmsg": "prepare failed"}


@dataclass(frozen=True)
class Shown:
    kind: str  # text, image, file, or grey for media that the phone cannot decrypt
    text: str  # the words as the owner sees them, or a file's name
    data: bytes
    message_id: str
    client_id: str
    at: float  # time.monotonic()


@dataclass(frozen=True)
class Attempt:
    client_id: str
    text: str
    context_token: str
    result: str  # shown, repeat, muted, dropped, refused or stale
    at: float


class Sends:
    """Part of `IlinkServer`."""

    def _on_sendmessage(self, body, request):
        message = body["msg"]
        if not self.lenient:
            check_send(message, self.owner, self._contexts)
        if self.lose_requests:
            self.lose_requests -= 1
            return self._note(message, "dropped", HANG_UP)
        answer = self._deliver(message)
        if self.lose_answers:
            self.lose_answers -= 1
            return HANG_UP
        return answer

    def _deliver(self, message):
        client_id, (kind, text, data) = message["client_id"], self._open(message["item_list"][0])
        if earlier := self._client_ids.get(client_id):
            self._need(earlier[1] == (text, data), f"client_id {client_id} was reused for other content")
            return self._note(message, "repeat", {"message_id": earlier[0]})
        for words, answer in self.unwelcome.items():
            if words in text:
                return self._note(message, "refused", answer)
        tokenless = not message.get("context_token") and self.without_token
        if self._blocked() or self._shut() or len(text) > self.longest or tokenless == "refuse":
            return self._note(message, "refused", REFUSED)
        if tokenless == "drop":
            return self._note(message, "dropped", b"")
        self._sends += 1
        if self.mute:
            return self._note(message, "muted", {"ret": 0})
        message_id = next(self._ids)
        self._client_ids[client_id] = message_id, (text, data)
        answer = self._note(message, "shown", {"message_id": message_id})
        if kind != "voice":
            seen = visible(text) if kind == "text" else text
            self.shown.append(Shown(kind, seen, data, str(message_id), client_id, time.monotonic()))
        self.changed.notify_all()
        return answer

    def _shut(self):
        closed = self._wrote_at is None or self.clock() - self._wrote_at > self.window
        return closed or (self.cap is not None and self._sends >= self.cap)

    def _blocked(self):
        now = self.clock()
        if now < self._blocked_until:
            self._blocked_until += self.block_growth
        elif self.burst:
            self._recent = [at for at in self._recent if now - at < self.burst[1]] + [now]
            if len(self._recent) >= self.burst[0]:
                self._blocked_until = now + self.block_seconds
        return now < self._blocked_until

    def _note(self, message, result, answer):
        text, token = (
            message["item_list"][0].get("text_item", {}).get("text", ""),
            message.get("context_token"),
        )
        self.attempts.append(Attempt(message["client_id"], text, token or "", result, time.monotonic()))
        return answer

    def _open(self, item):
        kind = {1: "text", 2: "image", 3: "voice", 4: "file", 5: "video"}[item["type"]]
        content = item[f"{kind}_item"]
        if kind in ("text", "voice"):
            return kind, content.get("text", ""), b""
        sealed = self.blobs.get(content["media"]["encrypt_query_param"])
        key = base64.b64decode(content["media"]["aes_key"])
        if sealed is None or not re.fullmatch(b"[0-9a-f]{32}", key):
            self.violations.append("the phone shows a grey box")
            return "grey", "", b""
        data = decrypt(sealed, bytes.fromhex(key.decode()))
        self._need(kind != "image" or content["mid_size"] == len(sealed), "mid_size is not the sealed size")
        self._need(kind != "file" or content["len"] == str(len(data)), "len is not the plain size, as text")
        return kind, content.get("file_name", ""), data

    def _on_getuploadurl(self, body, request):
        need(
            all(re.fullmatch("[0-9a-f]{32}", body[f]) for f in ("filekey", "aeskey", "rawfilemd5")), "bad hex"
        )
        need(body["filesize"] == (body["rawsize"] // 16 + 1) * 16, "filesize is not the sealed size")
        need(body["media_type"] in (1, 2, 3, 4) and body["to_user_id"] == self.owner, "bad upload request")
        if isinstance(self.upload_form, int):
            return {"ret": self.upload_form}
        parameter = f"up{secrets.token_hex(8)}+/=="
        self._uploads[parameter] = body
        query = urlencode({"encrypted_query_param": parameter, "filekey": body["filekey"]})
        full = self.upload_form == "full"
        return {"upload_full_url": f"{self.cdn_url}/upload?{query}"} if full else {"upload_param": parameter}

    def _upload(self, request):
        if request.command != "POST":
            return 404
        announced = self._uploads[request.query["encrypted_query_param"]]
        need(request.query["filekey"] == announced["filekey"], "wrong filekey")
        need(request.headers["Content-Type"] == "application/octet-stream", "wrong upload type")
        data = decrypt(request.body, bytes.fromhex(announced["aeskey"]))
        need(hashlib.md5(data).hexdigest() == announced["rawfilemd5"], "the upload is not what was announced")
        parameter = f"down{secrets.token_hex(8)}+/=="
        self.blobs[parameter] = request.body
        return 200, {"x-encrypted-param": parameter}

    def _download(self, request):
        return self.blobs.get(request.query.get("encrypted_query_param"), 404)
