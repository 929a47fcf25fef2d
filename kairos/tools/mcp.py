"""Tools from the MCP servers that the owner lists. Each server is a child process spoken to over stdio."""

import asyncio
import hashlib
import json
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import wait
from datetime import date
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from loguru import logger

from kairos.config import McpServer
from kairos.errors import Refusal
from kairos.owner import Owner, Receipt
from kairos.tools.outputs import visible
from kairos.tools.registry import Call, Done, Foreign, Tool, Toolbox

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock
    from mcp.types import Tool as Offered

    from kairos.tools.mcp_connection import Connection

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
        self._connections: dict[str, Connection] = {}
        self._names: dict[str, dict[str, str]] = {name: {} for name in servers}
        """For each server, the name that each of its tools has here."""
        self._starts_seen: dict[str, int] = dict.fromkeys(servers, 1)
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
        from kairos.tools.mcp_connection import Connection

        for name, server in self._servers.items():
            callbacks = partial(self._offer, name), partial(self._report, name)
            self._connections[name] = Connection(server, CONNECT_SECONDS, *callbacks)
        tasks = [asyncio.create_task(each.keep()) for each in self._connections.values()]
        # Polled, since a thread parked in the loop's executor would hold up the process's exit.
        while not (self._closing.is_set() or all(task.done() for task in tasks)):
            await asyncio.sleep(0.25)

    def _offer(self, server: str, offered: list["Offered"]) -> None:
        """A tool keeps its name and its place through restarts, so that the provider's cache still hits."""
        earlier, names = self._names[server], {}
        for each in offered:
            names[each.name] = earlier.get(each.name) or self._free_name(f"{server}__{each.name}")
            self._toolbox.add([self._tool(server, names[each.name], each)])
        self._toolbox.remove(set(earlier.values()) - set(names.values()))
        self._names[server] = names
        self._settled[server].set()

    def _report(self, server: str, error: Exception) -> None:
        logger.warning("MCP server {} failed: {!r}", server, error)
        cause = "找不到它的程序" if isinstance(error, FileNotFoundError) else "它启动失败或没有应答"
        advice = f"我会接着试。一直不行就检查 kairos.toml 的 [mcp.{server}]，改好后重启。"
        self._tell(f"MCP 服务 {server} 没连上：{cause}。{advice}")
        self._settled[server].set()

    def _tool(self, server: str, name: str, offered: "Offered") -> Tool:
        loop, trusted = asyncio.get_running_loop(), self._servers[server].trusted
        connection = self._connections[server]
        only_reads = bool(offered.annotations and offered.annotations.read_only_hint)

        def approval(arguments: dict[str, Any]) -> str:
            return visible(f"调用 {server} 的 {offered.name}：\n{json.dumps(arguments, ensure_ascii=False)}")

        def run(call: Call, arguments: dict[str, Any]) -> Done | Foreign:
            if self._closing.is_set():
                raise Refusal(f"MCP 服务 {server} 已经关闭。")
            future = asyncio.run_coroutine_threadsafe(connection.call(offered.name, arguments), loop)
            deadline = time.monotonic() + CALL_SECONDS
            while not wait([future], 0.1).done:
                if call.stopped.is_set() or self._closing.is_set() or time.monotonic() > deadline:
                    future.cancel()
                    return Foreign(f"没等到 {name} 的结果，不知道它做了没有。不要直接重试。", failed=True)
            try:
                result = future.result()
            except Exception as error:
                # Not a refusal: the error's words are the server's own.
                return Foreign(f"{name} {_failure(error)}", failed=True)
            text = _text(result) + self._restart_note(server)
            if result.is_error:
                return Foreign(f"{name} 报错：{text}", failed=True)
            if only_reads:
                return Foreign(text)
            return Done(Receipt("run", f"已调用 {name}"), text, foreign=True)

        return Tool(
            name,
            " ".join((offered.description or "").split())[:_LONGEST_DESCRIPTION],
            run,
            changes=None if trusted and only_reads else "run",
            approval=None if trusted else approval,
            replay="never",
            secrets="ask",
            schema={"type": "object", "properties": {}} | offered.input_schema,
        )

    def _restart_note(self, server: str) -> str:
        """For the first result after a restart: a page or a session that the model opened there is gone."""
        seen, self._starts_seen[server] = self._starts_seen[server], self._connections[server].starts
        return f"\n（{server} 服务重启过，之前的状态可能没了）" if self._starts_seen[server] > seen else ""

    def _free_name(self, wanted: str) -> str:
        """One that every provider accepts and no other tool has."""
        taken = {name for each in self._toolbox.actions() for name in (each.name, each.model)}
        name = re.sub(r"[^a-zA-Z0-9_-]", "_", wanted)
        while name != wanted or name in taken or len(name) > _LONGEST_NAME or not name[0].isalpha():
            name = wanted = f"mcp_{hashlib.sha256(wanted.encode()).hexdigest()[:6]}_{name.strip('_')[-50:]}"
        return name

    def _tell(self, text: str) -> None:
        """Once, however often Kairos is restarted that day."""
        self._outbox.send(text, key=f"mcp:{date.today()}:{text}")


def _failure(error: Exception) -> str:
    from mcp import MCPError
    from mcp.shared.exceptions import ConnectionClosedError
    from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND

    from kairos.tools.mcp_connection import ServerDown

    if isinstance(error, ServerDown):
        return "没有执行：它的服务停了，重启也没有成功。"
    if isinstance(error, ConnectionClosedError):
        return "结果未知：它的服务中途退出了，会自动重启。不要直接重试。"
    if isinstance(error, MCPError) and error.code in (INVALID_PARAMS, METHOD_NOT_FOUND):
        return f"没有执行，参数或工具名不对：{error}"
    return f"出错，结果未知：{error}"


def _text(result: "CallToolResult") -> str:
    parts = [text for each in result.content if (text := _block_text(each)).strip()]
    # A server is meant to repeat its structured result as text, and then once is enough.
    has_text = any(each.type == "text" and each.text.strip() for each in result.content)
    if result.structured_content is not None and not has_text:
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "（没有内容）"


def _block_text(block: "ContentBlock") -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"{block.name}：{block.uri} {block.description or ''}".strip()
    if block.type == "resource":
        return getattr(block.resource, "text", f"（{block.resource.uri} 不是文字，没有显示）")
    return f"（{block.type} 内容，没有显示）"
