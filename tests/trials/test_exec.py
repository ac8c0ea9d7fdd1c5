"""`paddock exec` as a part of a pipeline."""

import pytest

from shop import shell, shop


def test_streams_pass_through(paddock):
    text = "line\n" * 200_000
    done = paddock("exec", "--", *shell("cat; echo log >&2"), input=text)
    assert (done.returncode, done.stdout, done.stderr) == (0, text, "log\n")


@pytest.mark.parametrize(("command", "status"), [("exit 7", 7), ("kill -TERM $$", 143)])
def test_it_exits_as_the_command_does(paddock, command, status):
    assert paddock("exec", "--", *shell(command)).returncode == status
    assert list(paddock.folder.iterdir()) == []


def test_a_scenario_lends_its_tools_and_limits(paddock):
    paddock.write("s.yaml", shop(sandbox={"time": "2s"}))
    command = shell("""paddock-mcp call get_order '{"id": 8}'; sleep 100""")
    done = paddock("exec", "s.yaml", "--", *command)
    assert (done.returncode, done.stdout) == (137, '{"id":8,"total":12.0,"status":"shipped"}\n')
    assert "time limit of 2s" in done.stderr


def test_it_ends_when_its_reader_does(paddock):
    process = paddock.start("exec", "--", "yes")
    assert process.stdout.readline() == "y\n"
    process.stdout.close()
    assert process.wait(timeout=60) == 141
