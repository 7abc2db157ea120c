"""get_time on FastMCP: on stdio, or over HTTP on the port given."""

import sys

from clock import get_time
from fastmcp import FastMCP

server = FastMCP("clock", tools=[get_time])
if len(sys.argv) > 1:
    server.run("http", port=int(sys.argv[1]), stateless_http=True, json_response=True, show_banner=False, log_level="ERROR")
else:
    server.run(show_banner=False, log_level="ERROR")
