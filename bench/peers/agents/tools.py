"""The peers' three tools. They do next to nothing, which favours the peers."""

from datetime import UTC, datetime


def get_time() -> str:
    """Get the current time."""
    return datetime.now(UTC).isoformat()


def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return f"{city}: 17 °C"


def calculator(expr: str) -> str:
    """Work out a power, such as 2^10."""
    base, exponent = expr.split("^")
    return str(int(base) ** int(exponent))
