"""A loopback OpenAI-compatible server that refuses what real providers refuse.

`server.answer` is a function of the request. It returns text, a dict (sent as JSON text), `calls(...)`,
a `Reply`, a `Failure` or a `Drip`. `server.script(...)` queues answers that come first.
`server.embed` is a function of one text, and returns its vector, a `Failure` or a `Drip`.
"""

import json
import sys
import threading
import time
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import urlsplit

_call_ids = count(1)


@dataclass
class Reply:
    message: dict
    finish_reason: str = "stop"
    usage: dict | None = field(default_factory=lambda: {"prompt_tokens": 100, "completion_tokens": 10})


@dataclass
class Failure:
    status: int
    body: object
    headers: dict = field(default_factory=dict)

    @classmethod
    def saying(cls, status, message, **more):
        return cls(status, {"error": {"message": message, **more}})


@dataclass
class Drip:
    """An answer that never ends: `piece`, at each interval, until the client hangs up."""

    piece: str = "\n"
    interval: float = 0.05
    status: int = 200
    started: threading.Event = field(default_factory=threading.Event)
    hung_up: threading.Event = field(default_factory=threading.Event)


def calls(*pairs):
    made = [
        {
            "id": f"call_{next(_call_ids)}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)},
        }
        for name, arguments in pairs
    ]
    return Reply({"content": None, "tool_calls": made}, "tool_calls")


def call(name, /, **arguments):
    return calls((name, arguments))


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class Request:
    def __init__(self, body):
        self.body = body
        self.model = body["model"]
        self.messages = body["messages"]
        self.system = text_of(self.messages[0])
        self.last = text_of(self.messages[-1])
        self.said = next((text_of(m) for m in reversed(self.messages) if m["role"] == "user"), "")
        self.after_tool = self.messages[-1]["role"] == "tool"
        self.text = "\n".join(map(text_of, self.messages))
        self.tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        parts = [part for m in self.messages if isinstance(m.get("content"), list) for part in m["content"]]
        self.images = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


def objection(request):
    """The 400 that some provider gives to this request, if any."""
    awaited, seen = set(), set()
    if not any(message["role"] == "user" for message in request.messages):
        return "messages 参数非法"
    for position, message in enumerate(request.messages):
        if message["role"] == "tool":
            if message["tool_call_id"] not in awaited:
                return "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
            awaited.remove(message["tool_call_id"])
            continue
        if awaited:
            break
        if message["role"] == "system" and position:
            return "System message must be at the beginning."
        if message["role"] == "assistant" and not (message.get("content") or message.get("tool_calls")):
            return "Invalid assistant message: content or tool_calls must be set"
        for made in message.get("tool_calls", []):
            if not made["id"] or made["id"] in seen:
                return "Duplicate value for 'tool_call_id'"
            try:
                json.loads(made["function"]["arguments"])
            except ValueError:
                return 'The "function.arguments" parameter of the code model must be in JSON format'
            awaited.add(made["id"])
            seen.add(made["id"])
    if awaited:
        return 'An assistant message with "tool_calls" must be followed by tool messages'
    if refused := {"temperature", "tool_choice", "response_format"} & set(request.body):
        return f"Unsupported parameter: {refused.pop()}"
    if any(not url.startswith(("data:image/jpeg;", "data:image/png;")) for url in request.images):
        return "The image data you provided does not represent a valid image"
    if len(request.images) > 4:
        return "At most 4 image(s) may be provided in one prompt"
    return None


def embed_characters(text):
    vector = [0.0] * 64
    for character in text:
        vector[zlib.crc32(character.encode()) % 64] += 1
    return vector


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64
    key = "sk-loopback"

    def __init__(self, answer=lambda request: "好的。"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = answer
        self.embed = embed_characters
        self.requests = []
        self.objections = []
        self.is_strict = True
        self.is_closed = False
        self._scripted = deque()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_closed = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def section(self, name="chat"):
        return {"base_url": self.url, "api_key": self.key, "name": name}

    def script(self, *answers):
        self._scripted.extend(answers)

    def complete(self, body):
        request = Request(body)
        self.requests.append(request)
        if self.is_strict and (problem := objection(request)):
            self.objections.append(problem)
            return Failure.saying(400, problem)
        answer = self._scripted.popleft() if self._scripted else self.answer
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, dict):
            answer = json.dumps(answer, ensure_ascii=False)
        return answer if isinstance(answer, Reply | Failure | Drip) else Reply({"content": answer})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        raw = self.rfile.read(length)
        if len(raw) < length:
            raise ConnectionResetError
        body = json.loads(raw)
        self.server.last_head = f"{self.requestline}\n{self.headers}"
        path = urlsplit(self.path).path  # a proxy passes on the whole address
        if self.headers["Authorization"] != f"Bearer {self.server.key}":
            self._send(401, {"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}})
        elif path == "/v1/embeddings":
            self._embeddings(body)
        elif path != "/v1/chat/completions":
            self._send(404, {"error": {"message": "Not Found"}})
        elif isinstance(answer := self.server.complete(body), Failure | Drip):
            self._fail(answer)
        elif body.get("stream"):
            self._stream(body, answer)
        else:
            message = {"role": "assistant", **answer.message}
            choice = {"index": 0, "message": message, "finish_reason": answer.finish_reason}
            whole = {"id": "c", "object": "chat.completion", "created": 0, "model": body["model"]}
            self._send(200, whole | {"choices": [choice], "usage": answer.usage})

    def _embeddings(self, body):
        if len(body["input"]) > 10 or body.get("encoding_format") != "float":
            self._send(400, {"error": {"message": "batch size is invalid, it should not be larger than 10"}})
            return
        vectors = [self.server.embed(text) for text in body["input"]]
        if faults := [each for each in vectors if isinstance(each, Failure | Drip)]:
            self._fail(faults[0])
            return
        data = [{"index": i, "embedding": vector} for i, vector in enumerate(vectors)]
        self._send(200, {"object": "list", "data": data, "usage": {"prompt_tokens": len(data)}})

    def _fail(self, fault):
        if isinstance(fault, Failure):
            self._send(fault.status, fault.body, fault.headers)
            return
        self.send_response(fault.status)
        self.send_header("Connection", "close")
        self.end_headers()
        fault.started.set()
        try:
            while not self.server.is_closed:
                self.wfile.write(fault.piece.encode())
                time.sleep(fault.interval)
        except ConnectionError:
            fault.hung_up.set()

    def _stream(self, body, answer):
        content = answer.message.get("content") or ""
        deltas = [{"role": "assistant", "content": content[:2]}, {"content": content[2:]}]
        deltas += [
            {"tool_calls": [{"index": i, **c}]} for i, c in enumerate(answer.message.get("tool_calls", []))
        ]
        chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": answer.finish_reason}]})
        chunks.append({"choices": [], "usage": answer.usage})
        head = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": body["model"]}
        events = "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks)
        self._send(200, events + "data: [DONE]\n\n", {"Content-Type": "text/event-stream"})

    def _send(self, status, body, headers=()):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | dict(headers)).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
