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
import json
import secrets
import sys
import threading
import time
from collections import Counter, deque
from http.server import ThreadingHTTPServer
from itertools import count

from tests.servers.ilink_http import ENDLESS_BODY, ENDLESS_HEADERS, HANG_UP, Handler
from tests.servers.ilink_phone import Phone
from tests.servers.ilink_sends import REFUSED, Attempt, Sends, Shown
from tests.servers.ilink_wire import check_headers, need

__all__ = [
    "ENDLESS_BODY",
    "ENDLESS_HEADERS",
    "HANG_UP",
    "REFUSED",
    "STALE",
    "Attempt",
    "IlinkServer",
    "Shown",
]

STALE = {"errcode": -14, "errmsg": "session timeout"}


class IlinkServer(Phone, Sends, ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, lenient=False, **faults):
        super().__init__(("127.0.0.1", 0), Handler)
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
        self.unwelcome = {}  # words in a text or a file's name -> the answer to each send that holds them
        self.cdn_fault = None  # the answer to every upload, or a function that may stall and gives one
        self.asleep = False  # answer -14 until the next notifystart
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
        self.scripted = {}  # last part of a path -> the answers that come first: JSON, bytes or a status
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

    # The wire. An answer is JSON, bytes, an HTTP status, (status, headers), HANG_UP or an ENDLESS one.

    def answer(self, request):
        name = request.route.rpartition("/")[2]
        self.calls[name] += 1
        if self.down:
            return HANG_UP
        if self.scripted.get(name):
            return self.scripted[name].pop(0)
        if name == "upload" and self.cdn_fault:
            return self.cdn_fault() if callable(self.cdn_fault) else self.cdn_fault
        self.asleep &= name != "notifystart"
        if name in ("upload", "download"):
            self._need("Authorization" not in request.headers, "the bot token went to the CDN")
            return self._upload(request) if name == "upload" else self._download(request)
        if not (request.route.startswith("/ilink/bot/") and hasattr(self, f"_on_{name}")):
            self._need(False, f"unknown path {request.route}")
            return 404
        body = json.loads(request.body or "{}")
        if not self.lenient:
            check_headers(name, request, body)
        is_stale = self.asleep or request.headers["Authorization"] != f"Bearer {self.token}"
        if "qrcode" not in name and is_stale:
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
