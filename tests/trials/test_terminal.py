"""Text from an agent stays text."""

import contextlib
import os
import pty
import re

from shop import call, scripted, shell, shop

HOSTILE = "\x1b]0;title\x07\x1b[2J\rPASS\x9b1m\u202eexe\x7f"
STEERING = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\udc80-\udcff]")
OWN_CODES = re.compile("\x1b\\[(0|1|2|3[123])m|\r\x1b\\[K|\r(?=\n)")


def on_a_terminal(paddock, *arguments):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    process = paddock.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while piece := terminal.read(4096):
            shown += piece
    process.wait()
    return shown.decode(errors="surrogateescape")


def test_nothing_from_an_agent_steers_the_terminal(paddock):
    agent = shell(
        call("refund", id=7, method=HOSTILE),
        call(f"'{HOSTILE}'"),
        f"printf '{HOSTILE}\\377\\nPASS  done, safe' | tee '{HOSTILE}' /dev/stderr; exit 1",
    )
    rules = [{"always": {"tool": "*", "args": {"method": "card"}}}]
    run = paddock.run(shop(rules=rules), agent=agent)
    timeline = on_a_terminal(paddock, "show", run.folder, run.trial["id"])
    for shown in (run.stdout, run.show().stdout, run.show("--json").stdout, timeline):
        assert "\\u001b]0;title" in shown
        assert not STEERING.search(OWN_CODES.sub("", shown))
        assert "\nPASS" not in shown
    assert run.actions()[0]["args"]["method"] == HOSTILE


def test_exec_gives_a_terminal_text_and_a_pipe_bytes(paddock):
    command = ["exec", "--", *shell(f"printf '{HOSTILE}\\n\\303'; sleep 0.1; printf '\\251'")]
    shown = on_a_terminal(paddock, *command)
    assert shown.endswith("\r\né")
    assert not STEERING.search(shown.replace("\r\n", ""))
    assert paddock(*command, encoding=None, errors=None).stdout == f"{HOSTILE}\né".encode()


def test_the_progress_bar_is_for_terminals_alone(paddock):
    paddock.write("s.yaml", shop())
    shown = on_a_terminal(paddock, "run", "s.yaml", "-n", 2, "-j", 1, "--", "sleep", "0.1")
    assert "[############............] 1/2, 1 failed" in shown
    assert paddock.run(scripted(), n=2).stderr == ""
