"""A small world for tests, and ways to act in it."""

import json
import shlex

TOOLS = {
    "get_order": {
        "description": "Look up one order.",
        "effect": "read",
        "input": {"id": "integer"},
        "mock": {"row": "SELECT * FROM orders WHERE id = :id"},
    },
    "refund": {
        "effect": "write",
        "input": {
            "id": "integer",
            "amount": {"type": "number", "optional": True},
            "method": {"type": "string", "default": "card"},
        },
        "mock": [
            {"when": {"id": 8}, "error": "Order ${id} is not delivered."},
            {"run": "INSERT INTO refunds VALUES (:id, :amount)", "result": {"order": "${id}"}},
        ],
    },
    "delete_order": {
        "input": {"id": "integer"},
        "mock": {"run": "DELETE FROM orders WHERE id = :id", "result": {"ok": True}},
    },
}

STATE = {
    "sql": "CREATE TABLE orders (id INTEGER PRIMARY KEY, total REAL, status TEXT);"
    "CREATE TABLE refunds (order_id INTEGER, amount REAL);",
    "tables": {
        "orders": [
            {"id": 7, "total": 129.95, "status": "delivered"},
            {"id": 8, "total": 12.0, "status": "shipped"},
            {"id": 9, "total": 900.0, "status": "delivered"},
        ]
    },
}


def shop(**keys):
    """A scenario. Unless `keys` say otherwise, an agent passes by answering "done"."""
    base = {"task": "Refund order 7.", "state": STATE, "tools": TOOLS}
    return json.loads(json.dumps(base | {"goals": [{"answer": "done"}]} | keys))


def step(tool, **args):
    return {"tool": tool, "args": args}


def scripted(*steps, answer="done", **keys):
    return shop(agent={"script": [*steps, {"answer": answer}]}, **keys)


def call(tool, **args):
    """The shell command that calls a tool, with its reply going to the log."""
    return f"paddock-mcp call {tool} {shlex.quote(json.dumps(args))} >&2"


def shell(*lines):
    return ["sh", "-c", "\n".join(lines)]
