"""Ten steps that read the clock, on LangGraph with its SQLite checkpointer."""

from datetime import UTC, datetime
from typing import TypedDict
from uuid import uuid4

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph


class State(TypedDict):
    time: str


def get_time(state: State) -> State:
    return {"time": datetime.now(UTC).isoformat()}


graph = StateGraph(State)
previous = START
for name in (f"step{n}" for n in range(10)):
    graph.add_node(name, get_time)
    graph.add_edge(previous, name)
    previous = name

with SqliteSaver.from_conn_string("checkpoints.db") as saver:
    app = graph.compile(checkpointer=saver)
    print(app.invoke(State(time=""), {"configurable": {"thread_id": str(uuid4())}}, durability="sync"))
