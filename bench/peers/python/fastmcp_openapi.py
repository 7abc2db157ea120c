"""FastMCP with the tools of the OpenAPI description that the argument names."""

import json
import sys

from fastmcp import FastMCP

with open(sys.argv[1], encoding="utf-8") as file:
    description = json.load(file)
description["servers"] = [{"url": "http://127.0.0.1:1"}]

FastMCP.from_openapi(description).run(show_banner=False, log_level="ERROR")
