"""get_time on the official Python SDK, on stdio."""

from clock import get_time
from mcp.server import MCPServer

server = MCPServer("clock", log_level="ERROR")
server.add_tool(get_time)
server.run()
