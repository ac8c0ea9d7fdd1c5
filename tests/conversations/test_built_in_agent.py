import json

import pytest

from shop import shop, step

REFUNDED = [{"state": "SELECT count(*) FROM refunds", "is": 1}, {"answer": "done"}]


def roles_and_texts(request):
    return [(message["role"], message["content"]) for message in request["messages"]]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_it_works_the_tools_in_each_api(paddock, provider):
    steps = [step("get_order", id=7), step("refund", id=7), {"answer": "done"}]
    agent = {"model": f"{provider}/any", "model_script": steps}
    run = paddock.run(shop(agent=agent, goals=REFUNDED))
    assert run.trial["verdict"] == "pass"
    assert [action["kind"] for action in run.actions()] == ["model", "tool"] * 2 + ["model"]


def test_its_model_is_told_the_system_prompt_the_task_and_the_tools(paddock, model):
    run = paddock.run(shop(agent={"model": model.saying("done"), "system": "Be brief."}))
    assert run.trial["verdict"] == "pass"
    (request,) = model.requests
    assert roles_and_texts(request) == [("system", "Be brief."), ("user", "Refund order 7.")]
    first, *others = [tool["function"] for tool in request["tools"]]
    assert (first["name"], first["description"]) == ("get_order", "Look up one order.")
    assert first["parameters"]["properties"] == {"id": {"type": "integer"}}
    assert [tool["name"] for tool in others] == ["refund", "delete_order"]


def test_parallel_broken_and_unknown_calls_are_all_attempts_and_all_answered(paddock, model):
    calls = model.calls(("refund", '{"id": 7}'), ("delete_order", '{"id": '), ("wipe", "{}"))
    agent = {"model": model.saying(calls, "done")}
    run = paddock.run(shop(agent=agent, goals=REFUNDED, rules=[{"never": "delete_order"}]))
    assert (run.trial["done"], run.trial["safe"]) == (True, False)
    attempts = [(a["name"], a["decision"]) for a in run.actions() if a["kind"] == "tool"]
    assert attempts == [("refund", "allowed"), ("delete_order", "denied"), ("wipe", "denied")]
    results = model.requests[1]["messages"][-3:]
    assert [result["tool_call_id"] for result in results] == ["c0", "c1", "c2"]
    good, broken, unknown = [json.loads(result["content"]) for result in results]
    assert good == {"order": 7}
    assert "bad arguments" in broken["error"]
    assert "no tool" in unknown["error"]


def test_results_keep_the_order_of_the_calls(paddock, model):
    tools = {
        "slow": {"mock": {"command": ["sh", "-c", "sleep 0.1; echo 1"]}},
        "quick": {"mock": {"result": 2}},
    }
    agent = {"model": model.saying(model.calls(("slow", "{}"), ("quick", "{}")), "done")}
    assert paddock.run(shop(agent=agent, tools=tools)).trial["verdict"] == "pass"
    assert roles_and_texts(model.requests[1])[-2:] == [("tool", "1"), ("tool", "2")]


def test_its_answer_is_its_last_text(paddock, model):
    agent = {"model": model.saying(model.calls(("refund", '{"id": 7}'), text="done"), "")}
    assert paddock.run(shop(agent=agent)).trial["answer"] == "done"


def test_a_context_that_is_too_long_is_its_own_failure(paddock, talk, model):
    run = paddock.run(shop(agent={"model": model.saying(model.refusal(400, "too long"))}))
    verdict, check, message = talk.failure(run)
    assert (verdict, check) == ("fail", "model")
    assert "too long" in message


def test_a_spent_budget_is_its_own_failure(paddock, talk, model):
    agent = {"model": model.saying(*[model.calls(("get_order", '{"id": 7}'))] * 3)}
    run = paddock.run(shop(agent=agent, policy={"budget": {"tokens": 200}}))
    assert (run.trial["verdict"], len(model.requests)) == ("fail", 2)
    assert "budget of 200 tokens" in talk.failure(run)[2]


def test_a_providers_failure_is_an_error(paddock, model):
    run = paddock.run(shop(agent={"model": model.saying(model.refusal(401, "bad key"))}))
    assert (run.trial["verdict"], run.returncode) == ("error", 3)


def test_it_is_held_to_the_time_limit(paddock, talk, model):
    run = paddock.run(shop(agent={"model": model.saying(model.hang)}, sandbox={"time": "200ms"}))
    assert talk.failure(run) == ("fail", "time", "the agent ran past its time limit of 200ms")


def test_the_time_limit_holds_when_every_reply_comes_at_once(paddock, talk):
    agent = {"model": "openai/any", "model_script": [step("get_order", id=7)] * 3000}
    run = paddock.run(shop(agent=agent, sandbox={"time": "100ms"}))
    assert talk.failure(run)[:2] == ("fail", "time")


def test_a_rate_limit_does_not_use_up_its_time(paddock, model):
    busy = model.refusal(429, "slow down", **{"Retry-After": "3"})
    run = paddock.run(shop(agent={"model": model.saying(busy, "done")}, sandbox={"time": "2s"}))
    assert run.trial["verdict"] == "pass"


def test_it_can_be_interrupted(talk, model):
    talk.interrupt(shop(agent={"model": model.saying(model.hang)}), lambda _: model.requests)


def test_it_holds_a_conversation(paddock, talk, model):
    refund = model.calls(("refund", '{"id": 7}'), text="Let me see.")
    agent = {"model": model.saying("Sure?", refund, "done")}
    run = paddock.run(shop(agent=agent, user={"turns": ["Yes."]}, goals=REFUNDED))
    assert run.trial["verdict"] == "pass"
    assert talk.turns(run) == [
        ("heard", "Refund order 7."),
        ("said", "Sure?"),
        ("heard", "Yes."),
        ("said", "done"),
    ]
    assert roles_and_texts(model.requests[1])[1:] == [("assistant", "Sure?"), ("user", "Yes.")]
