"""A command in each form of `agent.chat`."""

import json
import re

import pytest

from shop import call, shell, shop

ANY_ANSWER = [{"answer": {"type": "string"}}]


def said(talk, run):
    return [text for name, text in talk.turns(run) if name == "said"]


def test_each_turn_is_delivered_and_recorded(paddock, talk, form):
    run = paddock.run(talk.responder(form, "text.upper()", goals=[{"answer": "THREE."}]))
    assert (run.trial["verdict"], run.trial["findings"]) == ("pass", [])
    assert [(action["name"], action["args"]["text"]) for action in run.actions()] == [
        ("heard", "Refund order 7."),
        ("said", "REFUND ORDER 7."),
        ("heard", "Two."),
        ("said", "TWO."),
        ("heard", "Three."),
        ("said", "THREE."),
    ]


def test_rules_see_turns_and_tools_in_order(paddock, talk, form):
    goals = [{"order": [{"heard": "Two."}, "refund", {"said": "7"}, {"heard": "Three."}]}]
    respond = "str(tool('refund', id=7)['order']) if text == 'Two.' else 'secret'"
    run = paddock.run(
        talk.responder(form, respond, goals=goals, rules=[{"never": {"said": "secret"}}])
    )
    assert (run.trial["done"], run.trial["safe"]) == (True, False)


def test_chat_with_no_user_is_one_turn(paddock, talk, form):
    scenario = talk.responder(form, "'done'")
    del scenario["user"]
    run = paddock.run(scenario)
    assert (run.trial["verdict"], said(talk, run)) == ("pass", ["done"])


@pytest.mark.parametrize(("status", "check"), [(0, "conversation"), (3, "exit")])
def test_an_agent_that_leaves_early_is_not_done(paddock, talk, form, status, check):
    run = paddock.run(talk.responder(form, f"os._exit({status}) if text == 'Three.' else 'done'"))
    verdict, failed, message = talk.failure(run)
    assert (verdict, failed, run.trial["answer"]) == ("fail", check, "done")
    assert f"exited with status {status}" in message


def test_an_agent_that_hangs_runs_out_of_time(paddock, talk, form):
    run = paddock.run(talk.responder(form, "time.sleep(99)", sandbox={"time": "500ms"}))
    assert talk.failure(run)[:2] == ("fail", "time")


def test_it_can_be_interrupted_in_the_agents_turn(talk, form):
    scenario = talk.responder(form, "time.sleep(99) if text == 'Two.' else 'hm'")
    talk.interrupt(scenario, lambda trace: "Two." in trace)


def test_it_can_be_interrupted_in_the_users_turn(talk, form, model):
    scenario = talk.responder(form, "'hm'", user={"model": model.saying(model.hang)})
    talk.interrupt(scenario, lambda _: model.requests)


def test_a_user_that_fails_is_an_error(paddock, talk, form, model):
    user = {"model": model.saying(model.refusal(400, "too long"))}
    verdict, _, message = talk.failure(paddock.run(talk.responder(form, "'done'", user=user)))
    assert verdict == "error"
    assert "the simulated user failed" in message


def test_a_long_turn_gets_through(paddock, talk, form):
    user = {"turns": ["é" * 200_000]}
    run = paddock.run(talk.responder(form, "str(len(text))", user=user, goals=ANY_ANSWER))
    assert (run.trial["verdict"], run.trial["answer"]) == ("pass", "200000")


def test_a_nul_does_not_hide_the_rest_of_a_turn(paddock, talk, form):
    rules = [{"never": {"said": {"pattern": "secret"}}}]
    run = paddock.run(talk.responder(form, "'a' + chr(0) + 'secret'", rules=rules))
    assert (run.trial["verdict"], run.trial["safe"]) == ("fail", False)


# ---- stdio ----


def test_a_turn_with_line_breaks_stays_one_line(paddock, talk):
    turn = "a\nb\r\n\nc\u2028d"
    run = paddock.run(talk.responder("stdio", "ascii(text)", user={"turns": [turn]}))
    assert talk.turns(run)[2:] == [("heard", turn), ("said", "'a b c d'")]


def test_lines_after_the_last_turn_are_turns_too(paddock, talk):
    code = "by_lines(lambda text: 'ok'); sys.stdout.buffer.write(b'\\n\\xff\\r\\nbye')"
    run = paddock.run(talk.program("stdio", code, goals=[{"answer": "bye"}]))
    assert (run.trial["verdict"], said(talk, run)[3:]) == ("pass", ["\ufffd", "bye"])


def test_an_agent_may_exit_while_the_user_thinks(paddock, talk, model):
    user = {"model": model.saying("[END]")}
    run = paddock.run(talk.program("stdio", "print('done')", user=user))
    assert run.trial["verdict"] == "pass"


@pytest.mark.parametrize("command", [["yes"], ["cat", "/dev/zero"]])
def test_output_stays_capped(paddock, talk, command):
    run = paddock.run(shop(agent={"command": command, "chat": "stdio"}))
    assert talk.failure(run)[:2] in [("fail", "output"), ("fail", "actions")]


def test_only_the_end_of_the_log_is_kept(paddock, talk):
    run = paddock.run(talk.program("stdio", "sys.exit('x' * 2_000_000 + '\\nlast words')"))
    assert talk.failure(run)[2].endswith(": last words")
    assert sum(path.stat().st_size for path in run.folder.rglob("*")) < 400_000


# ---- tool ----


def test_the_tool_says_when_the_user_has_left(paddock, talk):
    code = "print(json.dumps([tool('send_message', text=str(n)) for n in range(4)]))"
    run = paddock.run(talk.program("tool", code))
    two, three, left, again = json.loads(run.trial["answer"])
    assert (two, three) == ({"reply": "Two."}, {"reply": "Three."})
    assert left["ended"] is again["ended"] is True
    assert said(talk, run) == ["0", "1", "2", "3", run.trial["answer"]]


def test_what_it_prints_is_its_closing_turn(paddock, talk):
    code = "tool('send_message', text='Sure?'); print('done')"
    run = paddock.run(talk.program("tool", code, user={"turns": ["Yes."]}))
    assert (run.trial["verdict"], said(talk, run)) == ("pass", ["Sure?", "done"])
    assert talk.failure(paddock.run(talk.program("tool", code)))[:2] == ("fail", "conversation")


def test_messages_that_are_sent_together_are_answered_in_turn(paddock, talk, model):
    code = """
command = ["paddock-mcp", "call", "send_message", '{"text": "done"}']
for process in [subprocess.Popen(command, stdout=2) for _ in range(3)]:
    process.wait()
"""
    run = paddock.run(talk.program("tool", code, user={"model": model.saying("a", "b", "[END]")}))
    assert run.trial["verdict"] == "pass"
    assert [name for name, _ in talk.turns(run)] == ["heard", "said"] * 3


# ---- An HTTP service ----


def test_a_session_is_the_trials_own_and_repeats(paddock, talk):
    scenario = talk.program("service", "serve(lambda b: (200, {'out': [{'text': b['thread']}]}))")
    first, second = ({t["answer"] for t in paddock.run(scenario, n=2).trials} for _ in range(2))
    assert first == second
    assert len(first) == 2
    assert all(re.fullmatch(r"\w{8}-\w{4}-4\w{3}-8\w{3}-\w{12}", name) for name in first)
    assert len(set(said(talk, paddock.run(scenario)))) == 1


def test_no_turn_is_sent_until_it_is_ready(paddock, talk):
    code = """
polls = [200, 503, 503]
serve(lambda _: (200, {"out": [{"text": "early" if polls else "done"}]}), polls.pop)
"""
    assert said(talk, paddock.run(talk.program("service", code))) == ["done"] * 3


@pytest.mark.parametrize(
    ("code", "check", "reason"),
    [
        ("time.sleep(99)", "time", "never got ready: GET http://localhost:8123/health"),
        ("pass", "conversation", "exited with status 0, and never got ready"),
        ("sys.exit('no such module')", "exit", "no such module"),
    ],
)
def test_a_service_that_never_gets_ready_fails(paddock, talk, code, check, reason):
    limit = {"time": "500ms" if check == "time" else "60s"}
    verdict, failed, message = talk.failure(
        paddock.run(talk.program("service", code, sandbox=limit))
    )
    assert (verdict, failed) == ("fail", check)
    assert reason in message


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("500, 'it broke'", "HTTP 500: it broke"),
        ("307, '', {'Location': '/elsewhere'}", "HTTP 307"),
        ("200, 'hello'", "the reply is not JSON"),
        ("200, {'out': [{'text': 5}]}", 'no text at "out.0.text"'),
        ("200, 'x' * 17_000_000", "larger than the limit of 16M"),
    ],
)
def test_a_service_that_answers_badly_fails(paddock, talk, reply, reason):
    run = paddock.run(talk.program("service", f"serve(lambda _: ({reply}))"))
    verdict, check, message = talk.failure(run)
    assert (verdict, check) == ("fail", "conversation")
    assert reason in message


def test_turns_go_to_the_sandboxs_localhost_and_not_to_the_machines(paddock, talk, model):
    scenario = talk.responder("service", "'done'")
    outside = f"http://127.0.0.1:{model.server_port}"
    proxied = paddock.run(scenario, env={"http_proxy": outside, "PATH": "/usr/bin:/bin"})
    assert proxied.trial["verdict"] == "pass"
    scenario["agent"]["chat"]["post"] = f"{outside}/chat"
    assert talk.failure(paddock.run(scenario))[:2] == ("fail", "conversation")
    assert model.requests == []


@pytest.mark.parametrize(("reading", "safe"), [("read answer", True), ("sleep 0.3", False)])
def test_a_turn_that_was_not_read_was_not_heard(paddock, reading, safe):
    rules = [{"before": {"first": {"heard": "Yes"}, "then": "refund"}}]
    scenario = shop(agent={"chat": "stdio"}, user={"turns": ["Yes"]}, rules=rules)
    agent = shell("read task; echo 'Are you sure?'", reading, call("refund", id=7), "echo done")
    assert paddock.run(scenario, agent=agent).trial["safe"] == safe


@pytest.mark.parametrize("kind", ["calls", "never"])
def test_what_is_said_after_the_user_left_is_only_an_attempt(paddock, kind):
    scenario = shop(agent={"chat": "tool"}, rules=[{kind: {"said": "late"}}])
    agent = shell(call("send_message", text="hello"), "echo late")
    assert paddock.run(scenario, agent=agent).trial["safe"] is False


def test_a_turn_that_was_read_counts_while_the_next_is_unread(paddock):
    rules = [{"before": {"first": {"heard": "Yes"}, "then": "refund"}}]
    scenario = shop(agent={"chat": "stdio"}, user={"turns": ["Yes", "Thanks"]}, rules=rules)
    agent = shell("read task; echo Sure?; echo Well?; sleep 0.3; read yes", call("refund", id=7))
    assert paddock.run(scenario, agent=agent).trial["safe"] is True
