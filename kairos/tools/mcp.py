"""Tools from the MCP servers that the owner lists. Each server is a child process spoken to over stdio."""

import asyncio
import hashlib
import json
import os
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import wait
from contextlib import AsyncExitStack
from datetime import date
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from loguru import logger

from kairos.config import McpServer
from kairos.errors import Refusal
from kairos.owner import Owner, Receipt
from kairos.tools.registry import Call, Done, Foreign, Tool, Toolbox
from kairos.tools.workspace.texts import visible

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult
    from mcp.types import Tool as Offered

CONNECT_SECONDS = 60
CALL_SECONDS = 120
_LONGEST_DESCRIPTION = 300
_LONGEST_NAME = 64


class McpServers:
    def __init__(self, servers: Mapping[str, McpServer], toolbox: Toolbox, owner: Owner) -> None:
        self._servers = servers
        self._toolbox = toolbox
        self._outbox = owner.outbox
        self._settled = {name: threading.Event() for name in servers}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="mcp", daemon=True)

    def start(self) -> None:
        """Returns at once. Each server's tools appear when it has answered."""
        if self._servers:
            self._thread.start()

    def wait(self, timeout: float) -> bool:
        """Whether every server has connected or failed by then."""
        deadline = time.monotonic() + timeout
        return all(each.wait(max(0, deadline - time.monotonic())) for each in self._settled.values())

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(10)

    def _serve(self) -> None:
        try:
            if find_spec("mcp"):
                asyncio.run(self._keep_all())
            else:
                self._tell("设置里有 MCP 服务，但还没装 MCP 支持。运行 pip install 'kairos[mcp]' 后重启。")
        finally:
            for each in self._settled.values():
                each.set()

    async def _keep_all(self) -> None:
        tasks = [asyncio.create_task(self._keep(name)) for name in self._servers]
        # Polled, since a thread parked in the loop's executor would hold up the process's exit.
        while not (self._closing.is_set() or all(task.done() for task in tasks)):
            await asyncio.sleep(0.25)

    async def _keep(self, name: str) -> None:
        """Connect, and stay connected until the loop's end cancels this."""
        try:
            async with AsyncExitStack() as stack:
                async with asyncio.timeout(CONNECT_SECONDS):
                    client = await _connect(self._servers[name], stack)
                    offered = await _offers(client)
                for each in offered:
                    self._toolbox.add([self._tool(name, client, each)])
                self._settled[name].set()
                await asyncio.Event().wait()
        except Exception as error:
            logger.warning("MCP server {} failed: {!r}", name, error)
            cause = "找不到它的程序" if isinstance(error, FileNotFoundError) else "它启动失败或没有应答"
            self._tell(f"MCP 服务 {name} 没连上：{cause}。请检查 kairos.toml 的 [mcp.{name}]，改好后重启。")
        finally:
            self._settled[name].set()

    def _tool(self, server: str, client: "Client", offered: "Offered") -> Tool:
        loop, trusted = asyncio.get_running_loop(), self._servers[server].trusted
        only_reads = bool(offered.annotations and offered.annotations.read_only_hint)
        name = self._free_name(f"{server}__{offered.name}")

        def approval(arguments: dict[str, Any]) -> str:
            return visible(f"调用 {server} 的 {offered.name}：\n{json.dumps(arguments, ensure_ascii=False)}")

        def run(call: Call, arguments: dict[str, Any]) -> Done | Foreign:
            if self._closing.is_set():
                raise Refusal(f"MCP 服务 {server} 已经关闭。")
            future = asyncio.run_coroutine_threadsafe(client.call_tool(offered.name, arguments), loop)
            deadline = time.monotonic() + CALL_SECONDS
            while not wait([future], 0.1).done:
                if call.stopped.is_set() or self._closing.is_set() or time.monotonic() > deadline:
                    future.cancel()
                    return Foreign(f"没等到 {name} 的结果，不知道它做了没有。不要直接重试。", failed=True)
            try:
                result = future.result()
            except Exception as error:
                # Not a refusal: the error's words are the server's own.
                return Foreign(
                    f"{name} 出错，结果未知：{error}。若是连接断了，要重启 Kairos 才能恢复。", failed=True
                )
            if result.is_error:
                return Foreign(f"{name} 报错：{_text(result)}", failed=True)
            if only_reads:
                return Foreign(_text(result))
            return Done(Receipt("run", f"已调用 {name}"), _text(result), foreign=True)

        return Tool(
            name,
            " ".join((offered.description or "").split())[:_LONGEST_DESCRIPTION],
            run,
            changes=None if trusted and only_reads else "run",
            approval=None if trusted else approval,
            replay="never",
            schema={"type": "object", "properties": {}} | offered.input_schema,
        )

    def _free_name(self, wanted: str) -> str:
        """One that every provider accepts and no other tool has."""
        taken = {each.name for each in self._toolbox.tools()}
        name = re.sub(r"[^a-zA-Z0-9_-]", "_", wanted)
        while name != wanted or name in taken or len(name) > _LONGEST_NAME or not name[0].isalpha():
            name = wanted = f"mcp_{hashlib.sha256(wanted.encode()).hexdigest()[:6]}_{name.strip('_')[-50:]}"
        return name

    def _tell(self, text: str) -> None:
        """Once, however often Kairos is restarted that day."""
        self._outbox.send(text, key=f"mcp:{date.today()}:{text}")


async def _connect(server: McpServer, stack: AsyncExitStack) -> "Client":
    from mcp import Client, StdioServerParameters, stdio_client

    variables = {name: value.get_secret_value() for name, value in server.env.items()}
    parameters = StdioServerParameters(command=server.command, args=server.args, env=variables)
    # Its own chatter would land in the middle of `kairos chat`, and may hold its keys.
    silence = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    return await stack.enter_async_context(Client(stdio_client(parameters, silence)))


async def _offers(client: "Client") -> list["Offered"]:
    page = await client.list_tools()
    offered = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        offered += page.tools
    return offered


def _text(result: "CallToolResult") -> str:
    parts = [
        getattr(getattr(each, "resource", each), "text", None) or f"（{each.type} 内容，没有显示）"
        for each in result.content
    ]
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts) or "（没有内容）"
