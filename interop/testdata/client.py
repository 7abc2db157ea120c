"""Usage: client.py stdio|URL legacy|auto"""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


async def accept(context, params):
    return types.ElicitResult(action="accept", content={})


async def main(target, mode):
    if target == "stdio":
        server = StdioServerParameters(command="miniclaw", args=["serve"])
    else:
        http = httpx2.AsyncClient(headers={"Authorization": "Bearer " + os.environ["TOKEN"]})
        server = streamable_http_client(target, http_client=http)
    async with Client(server, mode=mode, elicitation_callback=accept) as client:
        print(client.protocol_version, [tool.name for tool in (await client.list_tools()).tools])
        note = (await client.call_tool("add_note", {"content": "周五提交项目报告"})).structured_content["id"]
        print(await client.call_tool("search_notes", {"keyword": "报"}))
        print(await client.call_tool("list_todos", {}))
        print(await client.call_tool("calculator", {"expr": "2^64"}))
        print(await client.call_tool("delete_todo", {"todo_id": 999}))
        print(await client.read_resource(f"notes://{note}"))
        print(await client.get_prompt("daily_review"))
        print(await client.call_tool("delete_note", {"note_id": note}))


asyncio.run(main(*sys.argv[1:]))
