"""How the loopback iLink server's answers travel over HTTP."""

import json
import select
import socket
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.servers.ilink_wire import Violation

HANG_UP = object()
ENDLESS_HEADERS = b"HTTP/1.1 200 OK\r\nX-Slow: "
ENDLESS_BODY = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"


class Handler(BaseHTTPRequestHandler):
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
        elif answer in (ENDLESS_HEADERS, ENDLESS_BODY):
            self._trickle(answer)
        else:
            self._send(answer)

    do_GET = do_PUT = do_POST

    def _trickle(self, start):
        self.close_connection = True
        self.wfile.write(start)
        while not self.server.down:
            self.wfile.write(b"x")
            time.sleep(0.05)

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
