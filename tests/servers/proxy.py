"""A loopback proxy that, like Clash's mixed port, speaks both HTTP and SOCKS5.

Whatever address it is asked for, it connects to the one loopback port that it was given.
"""

import base64
import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class ProxyServer(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.upstream_port = upstream_port
        self.login = None  # "user:password", to demand one
        self.hangs_up = False
        self.hosts = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        opening = self.request.recv(65536)
        if self.server.hangs_up or not opening:
            return
        host, first_bytes = self._socks() if opening[0] == 5 else self._http(opening)
        if host:
            self.server.hosts.append(host)
            with suppress(ConnectionError):
                self._relay(first_bytes)

    def _socks(self):
        self.request.sendall(b"\x05\x02" if self.server.login else b"\x05\x00")
        if self.server.login:
            given = self.request.recv(600)
            user, password = given[2 : 2 + given[1]], given[3 + given[1] :]
            is_right = b":".join([user, password]).decode() == self.server.login
            self.request.sendall(b"\x01\x00" if is_right else b"\x01\x01")
        if not (command := self.request.recv(600)):
            return None, b""
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        return command[5:-2].decode() if command[3] == 3 else socket.inet_ntoa(command[4:8]), b""

    def _http(self, opening):
        if self.server.login and base64.b64encode(self.server.login.encode()) not in opening:
            self.request.sendall(b"HTTP/1.1 407 Login\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            while self.request.recv(65536):
                pass
            return None, b""
        return urlsplit(opening.split(b" ")[1].decode()).hostname, opening

    def _relay(self, first_bytes):
        with socket.create_connection(("127.0.0.1", self.server.upstream_port)) as upstream:
            upstream.sendall(first_bytes)
            other_end = {self.request: upstream, upstream: self.request}
            while data := (source := select.select(list(other_end), [], [])[0][0]).recv(65536):
                other_end[source].sendall(data)
