"""The user's side, against a scripted agent."""

import time

import pytest

from shop import shop, step

REFUNDED = [{"state": "SELECT count(*) FROM refunds", "is": 1}]
REFERENCE = [{"answer": "Sure?"}, step("refund", id=7), {"answer": "done"}]


def answering(*texts, **keys):
    return shop(agent={"script": [{"answer": text} for text in texts]}, **keys)


def test_each_answer_of_a_script_is_a_turn(paddock):
    run = paddock.run(shop(agent={"script": REFERENCE}, user={"turns": ["Yes."]}))
    assert (run.trial["verdict"], run.trial["answer"]) == ("pass", "done")
    assert [a["name"] for a in run.actions()] == ["heard", "said", "heard", "refund", "said"]


def test_a_script_with_too_few_answers_is_not_done(paddock, talk):
    assert talk.failure(paddock.run(answering("done", user={"turns": ["And?"]}))) == (
        "fail",
        "conversation",
        "the agent came to the end of its script before the user had finished",
    )


def check(paddock, **keys):
    return paddock("check", paddock.write("scenario.yaml", shop(**keys)))


@pytest.mark.parametrize("reference", [REFERENCE, [step("refund", id=7)]])
def test_check_tries_the_reference_of_a_conversation(paddock, model, reference):
    for user in [{"turns": ["Yes."]}, {"model": model.saying()}]:
        checked = check(paddock, user=user, reference=reference, goals=REFUNDED)
        assert checked.returncode == 0, checked.stdout + checked.stderr
    assert model.requests == []


def test_check_sees_that_a_goal_needs_no_work(paddock):
    goals = [{"state": "SELECT count(*) FROM orders", "is": 3}]
    checked = check(paddock, user={"turns": ["Yes."]}, goals=goals)
    assert checked.returncode == 1
    assert "does nothing passes" in checked.stdout


def test_a_model_plays_the_user_with_the_roles_swapped(paddock, talk, model):
    user = {"model": model.saying("Order 7.", " [END]\n"), "persona": "You are Ada."}
    run = paddock.run(answering("Which?", "done", user=user))
    assert (run.trial["verdict"], run.trial.get("tokens")) == ("pass", None)
    assert talk.turns(run)[1:] == [("said", "Which?"), ("heard", "Order 7."), ("said", "done")]
    system, greeting, *rest = model.requests[1]["messages"]
    assert "You are Ada." in system["content"]
    assert "[END]" in system["content"]
    assert greeting["role"] == "user"
    assert [(message["role"], message["content"]) for message in rest] == [
        ("assistant", "Refund order 7."),
        ("user", "Which?"),
        ("assistant", "Order 7."),
        ("user", "done"),
    ]
    assert not model.requests[1].get("tools")
    assert {action["kind"] for action in run.actions()} == {"message"}


@pytest.mark.parametrize(("reply", "heard"), [("Do it. [END]", ["Do it."]), ("**[END]**", [])])
def test_parting_words_are_delivered(paddock, talk, model, reply, heard):
    run = paddock.run(answering("Sure?", "done", user={"model": model.saying(reply)}))
    assert (run.trial["verdict"], len(model.requests)) == ("pass", 1)
    assert [text for name, text in talk.turns(run)[1:] if name == "heard"] == heard


def test_the_agent_cannot_end_the_conversation_for_the_user(paddock, talk, model):
    run = paddock.run(answering("[END]", user={"model": model.saying("What?")}))
    assert talk.failure(run)[:2] == ("fail", "conversation")


def test_max_turns_counts_the_task(paddock, model):
    user = {"model": model.saying("More.", "More."), "max_turns": 2}
    run = paddock.run(answering("one", "done", user=user))
    assert (run.trial["verdict"], len(model.requests)) == ("pass", 1)


@pytest.mark.parametrize("reply", [" ", (401, {}, {}), (400, {}, {}), (200, {"no": "turn"}, {})])
def test_a_user_that_fails_is_an_error(paddock, model, reply):
    run = paddock.run(answering("done", user={"model": model.saying(reply)}))
    assert (run.trial["verdict"], run.returncode) == ("error", 3)


@pytest.mark.parametrize("built_in", [True, False])
def test_the_users_thinking_does_not_use_up_the_agents_time(paddock, talk, model, built_in):
    def slowly(_request):
        time.sleep(2.2)
        return "[END]"

    agent = {"model": "openai/any", "model_script": [{"answer": "done"}]}
    if not built_in:
        agent = {"command": ["sh", "-c", "while read a; do echo done; done"], "chat": "stdio"}
    user = {"model": model.saying(slowly)}
    run = paddock.run(shop(agent=agent, user=user, sandbox={"time": "2s"}))
    assert run.trial["verdict"] == "pass"


def test_a_conversation_replays_without_its_models(paddock, talk, model):
    user = {"model": model.saying("Again.", "[END]")}
    run = paddock.run(talk.responder("service", "'done'", user=user))
    replayed = paddock("replay", run.folder, run.trial["id"])
    assert (run.trial["verdict"], replayed.returncode) == ("pass", 0), replayed.stdout
    assert len(model.requests) == 2
