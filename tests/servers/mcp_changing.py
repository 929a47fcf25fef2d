"""A real MCP server, on the SDK's low-level interface, that pages its tools and changes them.

With the argument `legacy` it speaks the protocol from before 2026, which has no subscriptions.
"""

import asyncio
import sys

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.message import SessionMessage

IS_LEGACY = "legacy" in sys.argv
bus = InMemorySubscriptionBus()
pages = {None: (["link", "structured", "strict", "broken"], ""), "": (["swap", "old"], None)}


async def list_tools(context, parameters):
    names, following = pages[parameters.cursor if parameters else None]
    tools = [types.Tool(name=name, input_schema={"type": "object"}) for name in names]
    return types.ListToolsResult(tools=tools, next_cursor=following)


async def call_tool(context, parameters):
    match parameters.name:
        case "link":
            link = types.ResourceLink(type="resource_link", uri="file:///notes/plan.md", name="装修计划")
            return types.CallToolResult(content=[link])
        case "structured":
            text = types.TextContent(type="text", text=parameters.arguments["text"])
            return types.CallToolResult(content=[text], structured_content={"温度": 21})
        case "strict":
            raise MCPError(types.INVALID_PARAMS, "city is required")
        case "broken":
            raise MCPError(types.INTERNAL_ERROR, "the index is locked")
        case "swap":
            pages[""] = (["swap", "new"], "")  # a cursor that leads to its own page
            await (context.session.send_tool_list_changed() if IS_LEGACY else bus.publish(ToolsListChanged()))
    return types.CallToolResult(content=[types.TextContent(type="text", text=f"ran {parameters.name}")])


async def main():
    server = Server(
        "changing",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_subscriptions_listen=ListenHandler(bus),
    )
    async with stdio_server() as (incoming, outgoing):
        if IS_LEGACY:
            probe = (await incoming.receive()).message
            unknown = types.ErrorData(code=types.METHOD_NOT_FOUND, message=probe.method)
            await outgoing.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=probe.id, error=unknown)))
        await server.run(incoming, outgoing, server.create_initialization_options())


asyncio.run(main())
