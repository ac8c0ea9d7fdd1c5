"""The scripted model, which stands in for a provider that is then never contacted."""

import json
import shutil
from pathlib import Path

import pytest

from harness import ROOT
from shop import shop, step

STEPS = [
    step("get_order", id=7),
    step("refund", id=7, amount=129.95),
    {"answer": "I refunded 129.95 € for order 7."},
]
USER = {"role": "user", "content": "Hello"}


@pytest.fixture
def replies(provider):
    """The scripted model's replies to some requests, each a body or (path, body)."""

    def ask(*requests, steps=STEPS):
        asked = [
            each if isinstance(each, tuple) else ("/chat/completions", each) for each in requests
        ]
        code = f"print(json.dumps([ask(*request) for request in {asked!r}]))"
        run = provider.run(code, agent={"model_script": steps})
        assert provider.requests == []
        assert run.trial["answer"], run.show().stdout
        return json.loads(run.trial["answer"])

    return ask


def chat(*messages, tools=("get_order", "refund"), **more):
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    return {"model": "m", "messages": [USER, *messages], "tools": offered, **more}


def said(reply):
    message = reply["choices"][0]["message"]
    return message["content"] or message["tool_calls"][0]["function"]["name"]


def called(name):
    call = {"id": "mine", "type": "function", "function": {"name": name, "arguments": "{}"}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "mine", "content": "{}"},
    ]


def answered(text):
    return [{"role": "assistant", "content": text}, USER]


def test_a_step_calls_the_name_that_the_client_offers(replies):
    names = ["refund", "mcp__paddock__refund", "paddock_refund", "shop__refund", "mcp_shop_refund"]
    *found, missing = replies(
        *(chat(tools=["cancel_refund", name]) for name in names),
        chat(tools=["cancel_refund"]),
        steps=STEPS[1:],
    )

    assert [said(reply) for reply in found] == names
    assert 'calls "refund", but the request offers only: cancel_refund' in said(missing)


def test_the_step_follows_from_the_conversation_alone(replies):
    both = [*called("get_order"), *called("refund")]
    last, first, again, second, unmoved = replies(
        chat(*both), chat(), chat(), chat(*called("get_order")), chat(*called("other"))
    )

    assert first == again
    assert [said(reply) for reply in (first, second, unmoved, last)] == [
        "get_order",
        "refund",
        "get_order",
        STEPS[2]["answer"],
    ]


def test_each_user_turn_gets_the_next_answer(replies):
    steps = [{"answer": "Which?"}, STEPS[0], {"answer": "Sure?"}, {"answer": "Done."}]
    without_calls = [*answered("Which?"), *answered("Sure?")]
    got = replies(
        chat(*answered("An opening that the client made up.")),
        chat(*answered("Which?")),
        chat(*answered("Which?"), *called("get_order")),
        chat(*without_calls),
        chat(*without_calls, *answered("Done.")),
        steps=steps,
    )

    assert [said(reply) for reply in got] == ["Which?", "get_order", "Sure?", "Done.", "Done."]


def test_a_side_request_gets_a_harmless_answer(replies):
    properties = {"title": {"type": "string"}, "size": {"enum": ["small", "large"]}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    shape = {"type": "json_schema", "json_schema": {"schema": schema}}
    plain, shaped = replies(chat(tools=[]), chat(tools=[], response_format=shape))

    assert said(plain) == "OK"
    assert json.loads(said(shaped)) == {"title": "OK", "size": "small"}


@pytest.mark.parametrize(
    ("tool", "call", "expected"),
    [
        (
            {
                "type": "namespace",
                "name": "mcp__paddock",
                "tools": [{"type": "function", "name": "f"}],
            },
            step("f", id=7),
            {"type": "function_call", "namespace": "mcp__paddock", "arguments": '{"id":7}'},
        ),
        (
            {"type": "custom", "name": "apply_patch"},
            step("apply_patch", input="*** Begin"),
            {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Begin"},
        ),
        (
            {"type": "shell"},
            step("shell", commands=["ls"]),
            {"type": "shell_call", "action": {"commands": ["ls"]}},
        ),
    ],
    ids=["namespace", "custom", "built-in"],
)
def test_a_call_takes_the_form_of_its_tool(replies, tool, call, expected):
    (reply,) = replies(("/responses", {"model": "m", "input": "Hi", "tools": [tool]}), steps=[call])

    assert reply["output"][0].items() >= expected.items()


def test_gemini_streams_an_array_unless_asked_for_events(replies):
    (chunks,) = replies(("/models/m:streamGenerateContent", {"contents": []}), steps=STEPS[2:])

    texts = [chunk["candidates"][0]["content"]["parts"][0]["text"] for chunk in chunks]
    assert len(texts) > 1
    assert "".join(texts) == STEPS[2]["answer"]


def test_embeddings_are_repeatable_and_bounded(replies):
    small, huge = replies(
        ("/embeddings", {"input": ["a", "b", "a"], "dimensions": 64}),
        ("/embeddings", {"input": "a", "dimensions": 10**12}),
    )

    first, second, third = (entry["embedding"] for entry in small["data"])
    assert first == third != second
    assert sum(number**2 for number in first) == 1
    assert "ask for fewer" in huge["error"]["message"]


@pytest.mark.heavy
@pytest.mark.parametrize("api", ["chat", "responses", "anthropic", "gemini"])
def test_the_official_sdk_follows_the_script(paddock, api):
    shutil.copy(Path(__file__).with_name("sdk_agent.py"), paddock.folder)
    models = [api if api in {"anthropic", "gemini"} else "openai"]
    scenario = shop(agent={"models": models, "model_script": STEPS})
    python = ROOT / "build/venv/frameworks/bin/python"
    run = paddock.run(scenario, agent=[python, "sdk_agent.py", api])

    assert run.trial["answer"].splitlines() == [STEPS[2]["answer"]] * 2, run.show().stdout
    actions = run.actions()
    calls = [(each["tool"], each["args"]["id"]) for each in STEPS[:2]] * 2
    assert [
        (each["name"], each["args"]["id"]) for each in actions if each["kind"] == "tool"
    ] == calls
    turns = [
        each["result"] for each in actions if each["kind"] == "model" and "stop" in each["result"]
    ]
    assert [turn["stop"] for turn in turns] == ["tool_calls", "tool_calls", "stop"] * 2
