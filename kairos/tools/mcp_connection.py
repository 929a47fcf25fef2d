"""One MCP server's process: starts it, follows its list of tools, and starts it again when it dies."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import anyio
from loguru import logger
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.types import CallToolResult, ToolListChangedNotification
from mcp.types import Tool as Offered

from kairos.backoff import Backoff, doubling
from kairos.config import McpServer

FIRST_PAUSE = 1.0
LONGEST_PAUSE = 600.0


class ServerDown(Exception):
    """The call was not sent."""


@dataclass
class Connection:
    """Lives in one event loop. `_on_tools` gets each listing, and `_on_failure` each start that failed."""

    _server: McpServer
    _timeout: float
    _on_tools: Callable[[list[Offered]], None]
    _on_failure: Callable[[Exception], None]

    def __post_init__(self) -> None:
        self._client: Client | None = None
        self._wanted = asyncio.Event()
        self._start_ended = asyncio.Event()
        self._tools_changed = asyncio.Event()
        self.starts = 0

    async def keep(self) -> None:
        """Runs until it is cancelled."""
        backoff = Backoff(doubling(FIRST_PAUSE, LONGEST_PAUSE))
        while True:
            started_at = time.monotonic()
            try:
                await self._run_until_it_dies()
            except Exception as error:
                self._on_failure(error)
                self._end_start()
            if time.monotonic() - started_at > LONGEST_PAUSE:
                backoff.reset()
            with suppress(TimeoutError):
                async with asyncio.timeout(backoff.fail()):
                    await self._wanted.wait()

    async def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        """A server that is down is started at once. A call is never sent twice."""
        if self._client is None:
            self._wanted.set()
            await self._start_ended.wait()
        if self._client is None:
            raise ServerDown
        return await self._client.call_tool(name, arguments)

    async def _run_until_it_dies(self) -> None:
        died = asyncio.Event()
        async with AsyncExitStack() as stack:
            async with asyncio.timeout(self._timeout):
                client = Client(self._transport(died), message_handler=self._on_message, cache=None)
                await stack.enter_async_context(client)
                stack.callback(asyncio.create_task(self._subscribe(client)).cancel)
                self._on_tools(await _list_tools(client))
            stack.callback(asyncio.create_task(self._follow_tools(client)).cancel)
            self._client = None if died.is_set() else client
            self.starts += 1
            self._end_start()
            await died.wait()

    def _end_start(self) -> None:
        """Releases the calls that waited for this start."""
        self._wanted.clear()
        self._start_ended.set()
        self._start_ended = asyncio.Event()

    @asynccontextmanager
    async def _transport(self, died: asyncio.Event) -> AsyncIterator[Any]:
        """The SDK's, with its output passed through here: it tells of a closed pipe only to a call."""
        server = self._server
        variables = {name: value.get_secret_value() for name, value in server.env.items()}
        parameters = StdioServerParameters(command=server.command, args=server.args, env=variables)
        passed_in, passed_out = anyio.create_memory_object_stream[Any]()

        async def pass_on(messages: Any) -> None:
            with passed_in, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in messages:
                    await passed_in.send(message)
            self._client = None
            died.set()

        # Its own chatter would land in the middle of `kairos chat`, and may hold its keys.
        with open(os.devnull, "w", encoding="utf-8") as silence:  # noqa: PTH123
            async with stdio_client(parameters, silence) as (incoming, outgoing):
                passing = asyncio.create_task(pass_on(incoming))
                try:
                    yield passed_out, outgoing
                finally:
                    passing.cancel()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._tools_changed.set()

    async def _subscribe(self, client: Client) -> None:
        """Since the protocol's 2026 version, a server tells of changes only those who ask."""
        with suppress(ListenNotSupportedError, SubscriptionLost, MCPError):
            async with client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    self._tools_changed.set()

    async def _follow_tools(self, client: Client) -> None:
        while await self._tools_changed.wait():
            self._tools_changed.clear()
            try:
                async with asyncio.timeout(self._timeout):
                    self._on_tools(await _list_tools(client))
            except Exception as error:
                logger.warning("an MCP server did not list its changed tools: {!r}", error)


async def _list_tools(client: Client) -> list[Offered]:
    """Only an absent cursor ends the listing, or one that comes again. An empty one is a cursor."""
    offered: dict[str, Offered] = {}
    cursor: str | None = None
    asked: set[str | None] = set()
    while cursor not in asked:
        asked.add(cursor)
        page = await client.list_tools(cursor=cursor)
        offered |= {each.name: each for each in page.tools}
        cursor = page.next_cursor
    return list(offered.values())
