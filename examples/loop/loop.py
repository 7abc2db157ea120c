"""An agent loop of your own, with miniclaw's tools behind it.

It needs miniclaw on the PATH and any service that speaks Chat Completions:

    pip install -r requirements.txt
    export OPENAI_BASE_URL=http://localhost:11434/v1 OPENAI_API_KEY=none
    python loop.py qwen3 "Add a task: send the report by next Friday"

Each call passes miniclaw's gate, so the guard, the log and the config's `ask`
all apply. Only the categories in SELECTION are on offer.
"""

import json
import subprocess
import sys
from typing import cast

from openai import OpenAI
from openai.types.chat import ChatCompletionMessageFunctionToolCall, ChatCompletionMessageParam

SELECTION = "--tools=todo,note,utility"
MOST_TURNS = 10


def run_tool(call: ChatCompletionMessageFunctionToolCall) -> str:
    """Return the result, or an error that the model can act on."""
    command = ["miniclaw", "call", SELECTION, "--json", "--args=-", "--", call.function.name]
    done = subprocess.run(command, input=call.function.arguments, capture_output=True, encoding="utf-8")
    return done.stdout or done.stderr


def answer(model: str, prompt: str) -> str:
    client = OpenAI()
    tools = json.loads(subprocess.check_output(["miniclaw", "tools", SELECTION, "--format=openai"]))
    messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": prompt}]
    for _ in range(MOST_TURNS):
        choice = client.chat.completions.create(model=model, messages=messages, tools=tools).choices[0]
        if choice.finish_reason == "length":
            sys.exit("The reply was cut off, so none of its calls was run.")
        if not choice.message.tool_calls:
            return choice.message.content or ""
        # The whole message goes back: some services insist on their own fields in it.
        messages.append(cast(ChatCompletionMessageParam, choice.message.to_dict()))
        for call in choice.message.tool_calls:
            result = run_tool(call) if call.type == "function" else "Only functions can be called."
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    sys.exit(f"No answer after {MOST_TURNS} turns.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: loop.py MODEL PROMPT")
    print(answer(sys.argv[1], sys.argv[2]))
