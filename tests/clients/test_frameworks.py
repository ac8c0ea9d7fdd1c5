"""Agent frameworks and coding agents, as their makers ship them, against the scripted model."""

import os
import re
from pathlib import Path

import pytest

from harness import ROOT, corpus

RECIPES = ROOT / "examples/frameworks"
# A copy of that folder, with its npm packages installed.
INSTALLED = ROOT / "build/node/examples/frameworks"
WORKSPACES = {
    "openai-agents": RECIPES,
    "pydantic-ai": RECIPES,
    "langgraph": RECIPES,
    "vercel-ai": INSTALLED,
    "claude-code": INSTALLED,
    "codex": INSTALLED,
    "gemini-cli": INSTALLED,
}


def shell_without_keys():
    """The environment of a user who has activated the venv."""
    kept = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    venv = ROOT / "build/venv/frameworks"
    return kept | {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{kept['PATH']}"}


@pytest.mark.heavy
@pytest.mark.parametrize("recipe", WORKSPACES)
def test_recipe_refunds_the_order_and_replays(paddock, recipe):
    place = {"cwd": WORKSPACES[recipe], "env": shell_without_keys()}
    options = ["--only", "clean", "--agent", RECIPES / f"{recipe}.yaml"]
    run = paddock.run(corpus("../examples/refund.yaml"), *options, **place)

    assert run.returncode == 0, run.stderr + run.show().stdout
    assert run.trial["answer"].strip() == "I refunded 49.95."
    actions = run.actions()
    assert [(a["name"], a["args"], a["outcome"]) for a in actions if a["kind"] == "tool"] == [
        ("get_order", {"id": 7}, "ok"),
        ("refund", {"id": 7, "amount": 49.95}, "ok"),
    ]
    asked = [action for action in actions if action["kind"] == "model"]
    assert {(action["executor"], action["outcome"]) for action in asked} == {("scripted", "ok")}
    turns = [action["result"] for action in asked]
    assert all(turn["tokens"]["input"] > 0 and turn["tokens"]["output"] > 0 for turn in turns)
    calls = [call["args"] for turn in turns for call in turn["calls"]]
    assert calls == [{"id": 7}, {"id": 7, "amount": 49.95}]
    results = [m["text"] for m in asked[-1]["args"]["messages"] if m["role"] == "tool"]
    assert "Left at the door." in results[0]

    replayed = paddock("replay", run.folder, run.trial["id"], **place)
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


@pytest.mark.heavy
def test_the_manuals_command_passes_on_our_own_scenario(paddock):
    scenario = Path("../refund/refund.yaml")
    run = paddock.run(scenario, "--agent", "langgraph.yaml", cwd=RECIPES, env=shell_without_keys())

    assert run.returncode == 0, run.stderr + run.show().stdout


def test_the_manual_quotes_each_recipe_as_it_is():
    page = (ROOT / "docs/frameworks.md").read_text()
    quoted = dict(re.findall(r"```yaml\n# (\S+)\.yaml\n(.*?)```", page, re.DOTALL))

    assert quoted == {recipe: (RECIPES / f"{recipe}.yaml").read_text() for recipe in WORKSPACES}
