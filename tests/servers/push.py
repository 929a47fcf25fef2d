"""A loopback receiver for Apprise's `json://` service."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PushServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://127.0.0.1:{self.server_port}/"
        self.status = 200
        self.texts = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        self.server.texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
        self.send_response(self.server.status)
        self.end_headers()
