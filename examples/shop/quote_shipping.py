"""A script as a tool: values arrive as arguments, and printed JSON is the result."""

import json
import math
import sys
from decimal import Decimal

PRICE_PER_KILO = {"home": Decimal("4.50"), "abroad": Decimal("12.00")}


def quote(grams: int, zone: str) -> dict[str, int | str]:
    kilos = math.ceil(grams / 1000)
    return {"billed_kilos": kilos, "price": str(kilos * PRICE_PER_KILO[zone])}


if __name__ == "__main__":
    print(json.dumps(quote(int(sys.argv[1]), sys.argv[2])))
