"""Wechaty's gRPC calls, made blocking. The asyncio loop stays in here, on its own thread."""

import asyncio
import base64
import json
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import betterproto
from grpclib.client import Channel
from grpclib.const import Cardinality, Status
from grpclib.exceptions import GRPCError, ProtocolError, StreamTerminatedError
from wechaty_grpc.wechaty import PuppetStub
from wechaty_grpc.wechaty import puppet as pb

from kairos.channels.transfer import too_large
from kairos.channels.wechaty.address import Address
from kairos.channels.wechaty.events import Busy, Denied, Failed, GatewayEvent, Kind, Message, Unanswered
from kairos.text.charsets import well_formed
from kairos.text.patterns import regex

T = TypeVar("T")

PING_INTERVAL = 5.0
PING_TIMEOUT = 10.0
CALL_TIMEOUT = 30.0
UPLOAD_TIMEOUT = 120.0
LONGEST_SILENCE = 60.0
# A request holds 4 MiB, and base64 adds a third.
LARGEST_INLINE = 2 * 2**20
CHUNK = 2**18
BASE64_BOX, HD_IMAGE = 1, 2
# Wechaty has no event for an outage, so `node/wechat4u.cjs` puts one in a dong.
DONG, _GAP = 3, regex(r"interrupted (\d+)")
EVENTS = {
    2: (Kind.MESSAGE, "messageId"),
    22: (Kind.SCAN, "qrcode"),
    25: (Kind.LOGIN, "contactId"),
    26: (Kind.LOGOUT, "contactId"),
}


class Wire:
    """Each call has its own connection, so none inherits a dead one. Stop is never called: it logs out."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._lock = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="wechaty", daemon=True)
        self._thread.start()

    def subscribe(self, on_event: Callable[[GatewayEvent], None]) -> Future[None]:
        """Runs until it is cancelled or the connection ends."""
        return self._start(self._follow(on_event))

    def message(self, message_id: str) -> Message:
        found = self._ask(lambda stub: _payload(stub, message_id))
        text, filename = found.text.decode(errors="replace"), found.filename.decode(errors="replace")
        return Message(message_id, found.type, text, filename, found.sender, found.room)

    def shared_address(self, message_id: str) -> str:
        return _field(self._ask(lambda stub: stub.message_url(id=message_id)).url_link, "url")

    def fetch(self, message_id: str, picture: bool, limit: int) -> bytes:
        async def fetch(stub: Any) -> bytes:
            # When the puppet throws, the stream hangs. This call fails at once for a forgotten message.
            await _payload(stub, message_id)
            stub.timeout, data = None, bytearray()
            pieces = (
                stub.message_image_stream(id=message_id, type=HD_IMAGE)
                if picture
                else stub.message_file_stream(id=message_id)
            )
            try:
                async with asyncio.timeout(LONGEST_SILENCE) as silence, aclosing(pieces):
                    async for piece in pieces:
                        silence.reschedule(self._loop.time() + LONGEST_SILENCE)
                        data += piece.file_box_chunk.data
                        if len(data) > limit:
                            raise too_large(limit)
            except TimeoutError:
                await _ping(stub)
                raise Failed("no data") from None
            return bytes(data)

        return self._ask(fetch)

    def send_text(self, to: str, text: str) -> str:
        return self._send(lambda stub: stub.message_send_text(conversation_id=to, text=text))

    def send_file(self, to: str, data: bytes, name: str) -> str:
        if len(data) > LARGEST_INLINE:
            return self._send(lambda stub: _stream_file(stub, to, data, name))
        box = {"boxType": BASE64_BOX, "base64": base64.b64encode(data).decode(), "name": name, "metadata": {}}
        return self._send(lambda stub: stub.message_send_file(conversation_id=to, filebox=json.dumps(box)))

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(0.8)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())

    def _start(self, job: Coroutine[Any, Any, T]) -> Future[T]:
        with self._lock:
            if not self._closed:
                return asyncio.run_coroutine_threadsafe(job, self._loop)
        job.close()
        raise ConnectionError("closed")

    def _ask(self, call: Callable[[Any], Coroutine[Any, Any, T]]) -> T:
        async def connected() -> T:
            async with self._connection() as stub:
                return await call(stub)

        try:
            return self._start(connected()).result()
        except CancelledError:
            raise ConnectionError("closed") from None

    def _send(self, call: Callable[[Any], Coroutine[Any, Any, Any]]) -> str:
        begun = False

        async def send(stub: Any) -> Any:
            nonlocal begun
            # A frozen gateway is found out here, while it is still certain that nothing was sent.
            await _ping(stub)
            begun = True
            return await call(stub)

        try:
            return str(self._ask(send).id or "")
        except ConnectionError as error:
            raise Unanswered(str(error)) if begun else error from None

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Any]:
        """Errors name only their kind, since the gateway's own words repeat the token."""
        metadata = {"authorization": f"Wechaty {self._address.token() or 'none'}"}
        channel = Channel(self._address.host, self._address.port)
        try:
            yield PuppetStub(channel, metadata=metadata, timeout=CALL_TIMEOUT)
        except GRPCError as error:
            raise _FAILURES.get(error.status, Failed)(error.status.name) from None
        except (OSError, StreamTerminatedError, ProtocolError) as error:
            raise ConnectionError(type(error).__name__) from None
        finally:
            channel.close()

    async def _follow(self, on_event: Callable[[GatewayEvent], None]) -> None:
        subscribed = asyncio.Event()

        async def read(stub: Any) -> None:
            shape = Cardinality.UNARY_STREAM, pb.EventRequest, pb.EventResponse
            async with stub.channel.request(
                "/wechaty.Puppet/Event", *shape, metadata=stub.metadata
            ) as stream:
                await stream.send_message(pb.EventRequest(), end=True)
                subscribed.set()
                async for event in stream:
                    if known := EVENTS.get(int(event.type)):
                        on_event(GatewayEvent(known[0], _field(event.payload, known[1])))
                    elif int(event.type) == DONG and (gap := _GAP.fullmatch(_field(event.payload, "data"))):
                        on_event(GatewayEvent(Kind.INTERRUPTED, at=int(gap[1]) / 1000))

        async def watch(stub: Any) -> None:
            # In this order, or the first QR code is missed. Starting twice does no harm.
            await asyncio.wait_for(subscribed.wait(), PING_TIMEOUT)
            await stub.start()
            while True:
                await _ping(stub)
                on_event(GatewayEvent(Kind.ALIVE))
                await asyncio.sleep(PING_INTERVAL)

        async with self._connection() as stub:
            tasks = [asyncio.create_task(job(stub)) for job in (read, watch)]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                next(task for task in tasks if task in done).result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)


_FAILURES: dict[Status, type[ConnectionError]] = {
    Status.UNAUTHENTICATED: Denied,
    Status.ALREADY_EXISTS: Busy,
    Status.UNAVAILABLE: ConnectionError,
    Status.CANCELLED: ConnectionError,
    Status.DEADLINE_EXCEEDED: ConnectionError,
}


async def _ping(stub: Any) -> None:
    """A frozen gateway raises nothing by itself."""
    await PuppetStub(stub.channel, metadata=stub.metadata, timeout=PING_TIMEOUT).version()


@dataclass
class _Payload(betterproto.Message):  # type: ignore[misc]
    """`MessagePayloadResponse` with its words as bytes: Node writes half an emoji as invalid UTF-8."""

    filename: bytes = betterproto.bytes_field(2)
    text: bytes = betterproto.bytes_field(3)
    type: int = betterproto.int32_field(5)
    sender: str = betterproto.string_field(6)
    room: str = betterproto.string_field(7)


async def _payload(stub: Any, message_id: str) -> Any:
    request = pb.MessagePayloadRequest(id=message_id)
    return await stub._unary_unary("/wechaty.Puppet/MessagePayload", request, _Payload)


async def _stream_file(stub: Any, to: str, data: bytes, name: str) -> Any:
    # The stub's own method for this is broken.
    request, route = pb.MessageSendFileStreamRequest, "/wechaty.Puppet/MessageSendFileStream"
    shape = Cardinality.STREAM_UNARY, request, pb.MessageSendFileStreamResponse
    async with stub.channel.request(route, *shape, metadata=stub.metadata, timeout=UPLOAD_TIMEOUT) as stream:
        await stream.send_message(request(conversation_id=to))
        await stream.send_message(request(file_box_chunk=pb.FileBoxChunk(name=name)))
        for start in range(0, len(data), CHUNK):
            await stream.send_message(
                request(file_box_chunk=pb.FileBoxChunk(data=data[start : start + CHUNK]))
            )
        await stream.end()
        return await stream.recv_message()


def _field(payload: str, name: str) -> str:
    try:
        return well_formed(str(json.loads(payload).get(name) or ""))
    except (ValueError, AttributeError):
        return ""
