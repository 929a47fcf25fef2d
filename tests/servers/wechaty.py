"""Kairos's own Node gateway on loopback, holding Wechaty's mock puppet, with the owner's phone behind it.

    with WechatyServer() as wechat:          # skips the test where Node.js is absent
        wechat.log_in()
        settings = wechat.section()          # the `wechaty` settings
        ...                                  # wait until Kairos is connected: what comes earlier is lost
        wechat.say("你好")                    # also send_image, send_file, send_unsupported, redeliver
        until(lambda: wechat.shown)          # what the owner's phone shows; `.texts` has only the words

It reads like `IlinkServer`. Faults are `kill()`, `log_out()`, `forget()` and `sending(mode)`.
"""

import base64
import json
import os
import queue
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from itertools import count
from pathlib import Path

import pytest
from filelock import FileLock

from kairos.channels import wechaty
from tests.servers.ilink import Shown

MOCK = Path(__file__).with_name("wechaty_mock")
SHIPPED = Path(wechaty.__file__).with_name("node")
FILE, VOICE, IMAGE, TEXT, RECALLED, LINK, VIDEO, LOCATION = 1, 2, 6, 7, 13, 14, 15, 8


def node_modules():
    """Installed on first use."""
    if not shutil.which("node"):
        pytest.skip("Node.js is not installed, and the Wechaty gateway runs on it")
    modules, wanted = MOCK / "node_modules", (MOCK / "package.json").read_bytes()
    installed = modules / ".installed"
    with FileLock(Path(tempfile.gettempdir()) / "kairos-wechaty-mock.lock"):
        if not (installed.exists() and installed.read_bytes() == wanted):
            options = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
            subprocess.run([shutil.which("npm") or "npm", "install", *options], cwd=MOCK, check=True)
            installed.write_bytes(wanted)
    return modules


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class WechatyServer:
    def __init__(self):
        self.endpoint, self.token = f"127.0.0.1:{free_port()}", secrets.token_hex(12)
        self.owner, self.account = "wxid_owner", "wxid_kairos"
        self.shown, self.violations, self.output = [], [], []
        self.process = None
        self.command = ["node", str(SHIPPED / "gateway.cjs")]
        self.environment = {"WECHATY_PUPPET": str(MOCK / "puppet.cjs")}
        self._ids, self._last_id = count(1), None

    def __enter__(self):
        self._modules, self._folder = node_modules(), tempfile.TemporaryDirectory()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        """Logged out, on the same port each time."""
        environment = os.environ | {
            "NODE_PATH": str(self._modules),
            **self.environment,
            "GATEWAY_ENDPOINT": self.endpoint,
            "GATEWAY_TOKEN": self.token,
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = subprocess.Popen(
            self.command, cwd=self._folder.name, env=environment, encoding="utf-8", **pipes
        )
        self._answers = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(self.process, self._answers), daemon=True).start()
        assert self._answers.get(timeout=90) == "listening", "".join(self.output)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()

    def reset(self):
        """As new, for the next test. Node takes seconds to start."""
        if self.process.poll() is not None:
            self.start()
        self.owner, self.account = "wxid_owner", "wxid_kairos"
        self.sending("ok")
        self.log_in()  # which clears a pending QR code
        self.log_out()
        for record in (self.shown, self.violations, self.output):
            record.clear()

    def section(self):
        return {"endpoint": self.endpoint, "token": self.token, "owner": self.owner}

    @property
    def texts(self):
        return [shown.text for shown in self.shown if shown.kind == "text"]

    def offer_code(self):
        code = f"qr-{secrets.token_hex(8)}"
        self._order("scan", code=code)
        return code

    def log_in(self, home=None):
        """The login is the gateway's, so nothing is written to `home`."""
        self.log_out()
        self._order("login", account=self.account)

    def log_out(self):
        self._order("logout")

    def forget(self):
        self._order("forget")

    def raise_error(self):
        self._order("error")

    def sending(self, mode):
        """What the puppet does with a send: "ok", "no id", "throw", or "hang" once the phone has it."""
        self._order("sending", mode=mode)

    # What the owner does, or `sender`, perhaps in a `room`. Each returns the message's id.

    def say(self, text, **who):
        return self.send(TEXT, text=text, **who)

    def send_image(self, data, **who):
        return self.send(IMAGE, data=base64.b64encode(data).decode(), **who)

    def send_file(self, data, name, **who):
        return self.send(FILE, data=base64.b64encode(data).decode(), filename=name, **who)

    def send_video(self, data, **who):
        return self.send(VIDEO, data=base64.b64encode(data).decode(), filename="video.mp4", **who)

    def send_unsupported(self, **who):
        return self.send(LOCATION, **who)

    def send(self, type, sender=None, room=None, **fields):
        self._last_id = f"message-{next(self._ids)}"
        place = {"roomId": room, "mentionIdList": [self.account]} if room else {"listenerId": self.account}
        message = {"type": type, "talkerId": sender or self.owner} | place | fields
        self._order("message", id=self._last_id, message=message)
        return self._last_id

    def redeliver(self, message_id=None):
        self._order("message", id=message_id or self._last_id)

    def _order(self, order, **details):
        self.process.stdin.write(json.dumps({"order": order} | details) + "\n")
        self.process.stdin.flush()
        assert self._answers.get(timeout=30) == order, "".join(self.output)

    def _read(self, process, answers):
        with process.stdout:
            for line in process.stdout:
                if not line.startswith("@@"):
                    self.output.append(line)
                    if "网关已在" in line:
                        answers.put("listening")
                elif "done" in (report := json.loads(line[2:])):
                    answers.put(report["done"])
                else:
                    self._note(report)
        answers.put("ended")

    def _note(self, report):
        self._show(**report["shown"])

    def _show(self, to, kind, text, data, id):
        if to == self.owner:
            self.shown.append(Shown(kind, text, base64.b64decode(data), id, "", time.monotonic()))
        else:
            self.violations.append(f"a message went to {to}")
