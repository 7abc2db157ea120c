"""Answers one prompt with the Claude Agent SDK, with none of its own tools."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, SdkMcpTool, create_sdk_mcp_server, query
from tools import calculator, get_time, get_weather


def served(function: Callable[..., str], params: dict[str, type]) -> SdkMcpTool[Any]:
    async def handle(args: dict[str, str]) -> dict[str, Any]:
        return {"content": [{"type": "text", "text": function(**args)}]}

    return SdkMcpTool(function.__name__, function.__doc__ or "", params, handle)


async def main() -> None:
    server = create_sdk_mcp_server("own", tools=[served(get_time, {}), served(get_weather, {"city": str}), served(calculator, {"expr": str})])
    options = ClaudeAgentOptions(tools=[], mcp_servers={"own": server}, allowed_tools=["mcp__own__*"], setting_sources=[])
    async for message in query(prompt=sys.argv[1], options=options):
        if isinstance(message, ResultMessage):
            print(message.result)


asyncio.run(main())
