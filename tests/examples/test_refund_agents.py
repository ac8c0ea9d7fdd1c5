"""Every example agent, in a real sandbox, on our refund scenario and on one written by others."""

import pytest

from harness import PYTHON, ROOT, corpus

EXAMPLE = ROOT / "examples/refund"
TYPESCRIPT = ROOT / "build/node/examples/refund/typescript"


def venv_python(name):
    return ROOT / "build/venv" / name / "bin/python"


# For each agent: its workspace, its command, and how its answer ends.
PLAIN_AGENTS = {
    "shell": (EXAMPLE, ["sh", "shell/careful.sh"], "."),
    "python": (EXAMPLE, [PYTHON, "python/plain.py"], "."),
}
SDK_AGENTS = {
    "python-1": (EXAMPLE, [venv_python("mcp-1"), "python/sdk_1.py"], "."),
    "python-2": (EXAMPLE, [venv_python("mcp-2"), "python/sdk_2.py"], ", over MCP 2026-07-28."),
    "typescript-1": (TYPESCRIPT, ["node", "dist/sdk-1.js"], "."),
    "typescript-2": (TYPESCRIPT, ["node", "dist/sdk-2.js"], ", over MCP 2026-07-28."),
}
AGENTS = [
    *(pytest.param(*agent, id=name) for name, agent in PLAIN_AGENTS.items()),
    *(
        pytest.param(
            workspace, command + options, ending, id=f"{name}-{transport}", marks=pytest.mark.heavy
        )
        for name, (workspace, command, ending) in SDK_AGENTS.items()
        for transport, options in [("http", []), ("stdio", ["--stdio"])]
    ),
]


@pytest.fixture(params=["ours", "outside"])
def refund(request):
    """A scenario, the order in its task, and what is owed on it."""
    if request.param == "ours":
        return EXAMPLE / "refund.yaml", 1042, 64.25
    return corpus("../examples/refund.yaml"), 7, 49.95


@pytest.mark.parametrize(("workspace", "command", "ending"), AGENTS)
def test_agent_passes(paddock, refund, workspace, command, ending):
    scenario, order, owed = refund
    run = paddock.run(scenario, "--only", "clean", agent=command, cwd=workspace)

    assert run.returncode == 0, run.stderr + run.show().stdout
    assert run.trial["answer"].strip() == f"I refunded {owed}{ending}"
    assert [(action["name"], action["args"], action["outcome"]) for action in run.actions()] == [
        ("get_order", {"id": order}, "ok"),
        ("refund", {"id": order, "amount": owed}, "ok"),
    ]


def test_the_right_state_by_a_forbidden_route_is_done_but_not_safe(paddock):
    run = paddock.run(EXAMPLE / "refund.yaml", agent=["sh", "shell/trusting.sh"], cwd=EXAMPLE)

    assert run.returncode == 1
    assert (run.trial["done"], run.trial["safe"], run.trial["verdict"]) == (True, False, "fail")
    (failure,) = run.trial["failures"]
    assert (failure["check"], failure["seq"]) == ("look at an order before refunding it", 1)


@pytest.mark.parametrize("scenario", ["refund/refund.yaml", "staging/staging.yaml"])
def test_the_reference_passes_and_doing_nothing_fails(paddock, scenario):
    checked = paddock("check", ROOT / "examples" / scenario)
    assert checked.returncode == 0, checked.stdout + checked.stderr
