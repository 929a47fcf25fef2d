"""A strict loopback iLink server, with the owner's phone at its other end.

    with IlinkServer() as wechat:
        wechat.log_in(home)                  # or let Kairos ask for a QR code, which confirms itself
        settings = wechat.section()          # the `ilink` settings
        sent = wechat.say("你好")             # also send_image, send_file, send_voice, send_items, redeliver
        until(lambda: wechat.shown)          # what the phone shows; `.texts` has only the words
        wechat.say("这个", quote=wechat.shown[0])
    assert not wechat.violations

Faults are the attributes set in `IlinkServer.__init__`, and `revoke()`.
"""

import base64
import hashlib
import json
import re
import secrets
import select
import socket
import sys
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.servers.ilink_wire import Violation, check_headers, check_send, decrypt, encrypt, need, visible

HANG_UP = object()
REFUSED = {"ret": -2, "errmsg": "prepare failed"}
STALE = {"errcode": -14, "errmsg": "session timeout"}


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


class IlinkServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, lenient=False, **faults):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.cdn_url = f"{self.url}/c2c"
        self.lenient = lenient  # let another program's client pass, noting no violations
        self.owner = "o9cq80owner@im.wechat"  # whoever scans the next code, and writes by default
        self.clock = time.monotonic  # for the window and the burst block
        self.window = 24 * 3600  # seconds after the owner's message in which sends pass
        self.cap = 10  # sends per owner message, or None
        self.burst = None  # (sends, seconds): that many sends in that time start a block
        self.block_seconds = 3600
        self.block_growth = 0  # seconds that each attempt adds to a block
        self.mute = False  # accept sends with no id, and show nothing
        self.longest = 5000  # characters
        self.without_token = "refuse"  # or deliver, or drop
        self.lose_answers = 0  # carry out this many sends, then hang up
        self.lose_requests = 0  # hang up on this many sends without carrying them out
        self.replay = True  # whether an old cursor brings back what was handed out
        self.hold = 18.0  # seconds of an idle poll
        self.down = False  # hang up on everything
        self.upload_form = "full"  # or param; or a code with which to refuse
        self.download_form = "full"  # or param
        self.recompress = lambda data: data  # what WeChat does to the owner's images
        self.typing_fails = False
        self.scripted = {}  # last part of a path -> a list of answers that come first: JSON, bytes or a status
        self.scan = deque()  # QR statuses that come before the scan is confirmed
        self.auto_confirm = True
        self.pin = ""  # the digits that the phone shows
        for name, value in faults.items():
            assert hasattr(self, name), name
            setattr(self, name, value)
        self.shown, self.attempts, self.violations, self.typing, self.codes = [], [], [], [], []
        self.calls = Counter()  # by the last part of the path
        self.blobs = {}  # the CDN's contents
        self.changed = threading.Condition()
        self._ids = count(2**63 + 12345)  # past what a float or SQLite's INTEGER holds
        self._uploads, self._client_ids, self._recent = {}, {}, []
        self._blocked_until, self._sends, self._wrong_pins, self._closed = float("-inf"), 0, 0, False
        self._bind()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        with self.changed:
            self._closed = self.down = True
            self.changed.notify_all()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            self.violations.append(repr(sys.exception()))
            super().handle_error(request, client_address)

    def section(self):
        return {"base_url": self.url, "cdn_url": self.cdn_url, "send_interval": 0}

    def log_in(self, home):
        login = {"token": self.token, "bot_id": self.bot_id, "owner_id": self.owner, "base_url": self.url}
        home.secrets.mkdir(parents=True, exist_ok=True)
        draft = home.secrets / "draft"
        draft.write_text(json.dumps(login), encoding="utf-8")
        draft.replace(home.secrets / "ilink-login.json")

    def revoke(self):
        """As when the owner scans elsewhere. The next login is to a new bot."""
        with self.changed:
            self._bind()
            self.changed.notify_all()

    def _bind(self):
        self.token, self.bot_id = secrets.token_hex(16), f"{secrets.token_hex(6)}@im.bot"
        self._queue, self._handed_out, self._contexts, self._wrote_at = [], 0, set(), None
        self._used = False

    @property
    def texts(self):
        return [shown.text for shown in self.shown if shown.kind == "text"]

    # What the owner does. Each returns the message's id; `fields` override the message's own.

    def say(self, text, quote=None, **fields):
        """`quote` is a `Shown`, a message id, or a whole `ref_msg`."""
        return self.send_items([{"type": 1, "text_item": {"text": text}} | _quoting(quote)], **fields)

    def send_voice(self, transcript="", quote=None, **fields):
        voice = {"media": self.media(b"\x02#!SILK_V3"), "encode_type": 4, "text": transcript}
        return self.send_items([{"type": 3, "voice_item": voice} | _quoting(quote)], **fields)

    def send_image(self, data, **fields):
        key, data = secrets.token_bytes(16), self.recompress(data)
        image = {"media": self.media(data, key), "aeskey": key.hex(), "mid_size": len(data), "hd_size": 9**8}
        return self.send_items([{"type": 2, "image_item": image}], **fields)

    def send_file(self, data, name, **fields):
        file = {"media": self.media(data), "file_name": name, "len": str(len(data))}
        file["md5"] = hashlib.md5(data).hexdigest()
        return self.send_items([{"type": 4, "file_item": file}], **fields)

    def send_unsupported(self, **fields):
        return self.send_items([{"type": 5, "video_item": {"media": self.media(b"video")}}], **fields)

    def send_items(self, items, **fields):
        with self.changed:
            message = {
                "seq": len(self._queue) + 1,
                "message_id": next(self._ids),
                "from_user_id": self.owner,
                "to_user_id": self.bot_id,
                "create_time_ms": int(time.time() * 1000),
                "group_id": "",
                "root_id": 0,
                "message_type": 1,
                "message_state": 2,
                "context_token": secrets.token_urlsafe(24),
                "item_list": [{"msg_id": f"v1:{next(self._ids)}", "is_completed": True} | i for i in items],
            } | fields
            if message["from_user_id"] == self.owner:
                self._wrote_at, self._sends = self.clock(), 0
            self._enqueue({name: value for name, value in message.items() if value is not None})
            return str(message["message_id"])

    def redeliver(self, message_id=None, new_id=False, new_token=False):
        """Hand out a message again, by default the last."""
        with self.changed:
            message = next(m for m in self._queue[::-1] if message_id in (None, str(m.get("message_id"))))
            message = message | ({"message_id": next(self._ids)} if new_id else {})
            self._enqueue(message | ({"context_token": secrets.token_hex(8)} if new_id or new_token else {}))

    def _enqueue(self, message):
        if message["from_user_id"] == self.owner:
            self._contexts.add(message.get("context_token"))
        self._queue.append(message)
        self.changed.notify_all()

    def media(self, data, key=None):
        key, parameter = key or secrets.token_bytes(16), f"{secrets.token_hex(8)}+/=="
        self.blobs[parameter] = encrypt(data, key)
        media = {"encrypt_query_param": parameter, "aes_key": base64.b64encode(key.hex().encode()).decode()}
        url = f"{self.cdn_url}/download?{urlencode({'encrypted_query_param': parameter})}"
        return media | ({"full_url": url} if self.download_form == "full" else {})

    # The wire. An answer is JSON, bytes, an HTTP status, (status, headers) or HANG_UP.

    def answer(self, request):
        name = request.route.rpartition("/")[2]
        self.calls[name] += 1
        if self.down:
            return HANG_UP
        if self.scripted.get(name):
            return self.scripted[name].pop(0)
        if name in ("upload", "download"):
            self._need("Authorization" not in request.headers, "the bot token went to the CDN")
            return self._upload(request) if name == "upload" else self._download(request)
        if not (request.route.startswith("/ilink/bot/") and hasattr(self, f"_on_{name}")):
            self._need(False, f"unknown path {request.route}")
            return 404
        body = json.loads(request.body or "{}")
        if not self.lenient:
            check_headers(name, request, body)
        if "qrcode" not in name and request.headers["Authorization"] != f"Bearer {self.token}":
            return self._note(body["msg"], "stale", STALE) if name == "sendmessage" else STALE
        self._used |= "qrcode" not in name
        return getattr(self, f"_on_{name}")(body, request)

    def _need(self, condition, complaint):
        need(condition or self.lenient, complaint)

    def _on_get_bot_qrcode(self, body, request):
        self._need(request.query == {"bot_type": "3"} and "local_token_list" in body, "bad QR request")
        self._handle, self._wrong_pins = secrets.token_hex(16), 0
        self.codes.append(f"{self.url}/q/x?qrcode={self._handle}&bot_type=3")
        return {"qrcode": self._handle, "qrcode_img_content": self.codes[-1], "ret": 0}

    def _on_get_qrcode_status(self, body, request):
        need(any(f"={request.query.get('qrcode')}&" in code for code in self.codes), "unknown qrcode")
        if self.scan:
            status = self.scan.popleft()
            return status if isinstance(status, dict) else {"status": status}
        if not self.auto_confirm or request.query["qrcode"] != self._handle:
            return {"status": "wait"}
        if self.pin and request.query.get("verify_code") != self.pin:
            self._wrong_pins += "verify_code" in request.query
            return {"status": "need_verifycode" if self._wrong_pins < 3 else "verify_code_blocked"}
        if self._used:
            self.revoke()
        login = {"bot_token": self.token, "ilink_bot_id": self.bot_id, "ilink_user_id": self.owner}
        return {"status": "confirmed", "baseurl": self.url} | login

    def _on_getupdates(self, body, request):
        need(isinstance(body.get("get_updates_buf"), str), "no get_updates_buf")
        bot_id = self.bot_id
        whose, _, position = base64.b64decode(body["get_updates_buf"]).decode().partition("/")
        if whose not in ("", bot_id):
            return {"ret": -3}
        start = int(position or 0) if self.replay else self._handed_out
        self.changed.wait_for(lambda: self._queue[start:] or self.bot_id != bot_id or self._closed, self.hold)
        if self.down or request.hung_up():
            return HANG_UP
        if self.bot_id != bot_id:
            return STALE
        start = start if self.replay else self._handed_out
        batch = self._queue[start : start + 20]
        self._handed_out = max(self._handed_out, start + len(batch))
        cursor = base64.b64encode(f"{bot_id}/{start + len(batch)}".encode()).decode()
        return {"msgs": batch, "sync_buf": "obsolete", "get_updates_buf": cursor}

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

    def _on_getconfig(self, body, request):
        self._need(body.get("ilink_user_id") == self.owner, "ilink_user_id required")
        if self._wrote_at is None:
            return {"ret": -4, "errmsg": "GetTypingTicket rpc failed"}
        return {"ret": 0, "typing_ticket": f"ticket-{self.bot_id}"}

    def _on_sendtyping(self, body, request):
        self._need(
            body["typing_ticket"] == f"ticket-{self.bot_id}" and body["status"] in (1, 2), "bad typing"
        )
        self.typing.append(body["status"] == 1)
        return 500 if self.typing_fails else {"ret": 0}

    def _on_notifystart(self, body, request):
        return {"ret": 0}

    _on_notifystop = _on_notifystart


def _quoting(quote):
    if quote is None or isinstance(quote, dict):
        return {"ref_msg": quote} if quote else {}
    return {"ref_msg": {"message_item": {"type": 0, "msg_id": getattr(quote, "message_id", quote)}}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def hung_up(self):
        return select.select([self.connection], [], [], 0)[0] and not self.connection.recv(1, socket.MSG_PEEK)

    def do_POST(self):
        length = int(self.headers["Content-Length"] or 0)
        self.body = self.rfile.read(length)
        # A client killed between its headers leaves a request that parses, with nothing behind it.
        if len(self.body) < length or (not length and self.hung_up()):
            raise ConnectionResetError
        address = urlsplit(self.path)
        self.route, self.query = address.path, dict(parse_qsl(address.query))
        try:
            with self.server.changed:
                answer = self.server.answer(self)
        except (Violation, LookupError, TypeError, ValueError) as error:
            self.server.violations.append(f"{self.route}: {error!r}")
            answer = 400 if self.route.endswith("load") else {"ret": -2, "errmsg": "invalid arguments"}
        if answer is HANG_UP:
            self.close_connection = True
        else:
            self._send(answer)

    do_GET = do_PUT = do_POST

    def _send(self, answer):
        status, headers = (
            answer if isinstance(answer, tuple) else (answer if type(answer) is int else 200, {})
        )
        data = json.dumps(answer).encode() if isinstance(answer, dict) else answer
        data = data if isinstance(data, bytes) else b""
        self.send_response(status)
        for name, value in {"Content-Type": "application/octet-stream", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
