"""A loopback SMTP server behind TLS, which takes `AUTH PLAIN` and keeps what it is sent."""

import base64
import email.policy
import ssl
import subprocess
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer


class MailServer(ThreadingTCPServer):
    def __init__(self, folder, user, password):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.login, self.messages = f"\0{user}\0{password}".encode(), []
        self.certificate, key = folder / "mail.crt", folder / "mail.key"
        request = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
        )
        subprocess.run(
            [*request.split(), "-out", self.certificate, "-keyout", key], check=True, capture_output=True
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 mail\r\n")
        for line in self.rfile:
            verb, answer = line[:4].upper(), b"250 ok"
            if verb == b"EHLO":
                answer = b"250-mail\r\n250 AUTH PLAIN"
            elif verb == b"AUTH":
                answer = b"235 ok" if base64.b64decode(line.split()[2]) == self.server.login else b"535 no"
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(email.message_from_bytes(data, policy=email.policy.default))
            self.wfile.write(answer + b"\r\n")
