"""What the Python agents share: the decisions that a model would make, and their settings."""

import json
import os
import re
from pathlib import Path
from typing import Any


def order_id() -> int:
    """The order that the task names."""
    found = re.search(r"order (\d+)", os.environ["PADDOCK_TASK"], re.IGNORECASE)
    if not found:
        raise SystemExit("The task names no order.")
    return int(found[1])


def amount_owed(order: dict[str, Any]) -> float:
    return round(float(order["total"] - order["refunded"]), 2)


def stdio_server() -> Any:
    """The command and arguments that start Paddock's stdio server."""
    config = json.loads(Path(os.environ["PADDOCK_MCP_CONFIG"]).read_text())
    return config["mcpServers"]["paddock"]
