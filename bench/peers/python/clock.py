"""The tool that both Python peers serve."""

from datetime import UTC, datetime

from typing_extensions import TypedDict


class Reading(TypedDict):
    time: str
    weekday: str
    timezone: str


async def get_time(timezone: str | None = None) -> Reading:
    """Get the current time."""
    now = datetime.now(UTC)
    return {"time": now.isoformat(timespec="seconds"), "weekday": now.strftime("%A"), "timezone": timezone or "UTC"}
