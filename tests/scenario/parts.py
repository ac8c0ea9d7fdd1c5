"""A valid scenario for tests to spoil, one part at a time."""

import pytest

PARTS = {
    "task": "Refund order 7.",
    "state": "{sql: 'CREATE TABLE orders (id INTEGER, note TEXT)'}",
    "tools": """
  get_order: {input: {id: integer}, mock: {result: 1}}
  get_time: {mock: {result: 1}}
  refund:
    input:
      id: integer
      by: {enum: [card, cash], optional: true}
      code: {type: string, optional: true}
      tags: {type: array, items: {type: string}, optional: true}
      to: {type: object, properties: {zip: {type: string}}, optional: true}
    mock: {result: 1}""",
    "goals": "[{answer: done}]",
}


def scenario(text):
    """`text`, after those parts of a valid scenario that it does not replace."""
    plain = "\n" + text.replace("¦", "")
    kept = [f"{key}: {part}\n" for key, part in PARTS.items() if f"\n{key}:" not in plain]
    return {"s.yaml": "".join(kept) + text + "\n"}


def table(*rows):
    return pytest.mark.parametrize(("text", "cause"), rows, ids=[row[0][:70] for row in rows])
