"""Answers one prompt with a loop on the openai package alone."""

import json
import sys
from collections.abc import Callable
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam
from tools import calculator, get_time, get_weather

functions: dict[str, Callable[..., str]] = {"get_time": get_time, "get_weather": get_weather, "calculator": calculator}
tools: list[ChatCompletionFunctionToolParam] = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in functions]
client = OpenAI()
messages: list[Any] = [{"role": "user", "content": sys.argv[1]}]
while (reply := client.chat.completions.create(model="scripted", messages=messages, tools=tools).choices[0].message).tool_calls:
    messages.append(reply)
    for call in reply.tool_calls:
        assert call.type == "function"
        result = functions[call.function.name](**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
print(reply.content)
