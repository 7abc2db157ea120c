"""Answers one prompt with the OpenAI Agents SDK."""

import sys

from agents import Agent, Runner, function_tool, set_default_openai_api, set_tracing_disabled
from tools import calculator, get_time, get_weather

set_default_openai_api("chat_completions")
set_tracing_disabled(True)
agent = Agent(name="assistant", model="scripted", tools=[function_tool(get_time), function_tool(get_weather), function_tool(calculator)])
print(Runner.run_sync(agent, sys.argv[1]).final_output)
