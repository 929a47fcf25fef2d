"""A loopback receiver for Apprise's `json://` service, and for webhooks that answer with a body."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PushServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://127.0.0.1:{self.server_port}/"
        self.status = 200
        self.answer = None  # the JSON of each answer
        self.unwelcome = None  # words that get HTTP 400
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
        text = _text_of(self.rfile.read(int(self.headers["Content-Length"])))
        is_unwelcome = self.server.unwelcome and self.server.unwelcome in text
        self.server.texts.append(text)
        self.send_response(400 if is_unwelcome else self.server.status)
        self.end_headers()
        if self.server.answer is not None:
            self.wfile.write(json.dumps(self.server.answer).encode())


def _text_of(body):
    """From `json://`, or a WeCom or DingTalk bot. Any other service's request stays as it came."""
    if not body.startswith(b"{"):
        return body.decode()
    fields = json.loads(body)
    return fields["text"]["content"] if "msgtype" in fields else fields.get("message", body.decode())
