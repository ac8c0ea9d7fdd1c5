"""The README's example, run as it is written."""

import re
import shlex

from harness import ROOT


def test_the_first_scenario_prints_what_the_readme_shows(paddock):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL))
    paddock.write("refund.yaml", blocks["yaml"])
    command, shown = blocks["console"].split("\n", 1)
    done = paddock(*shlex.split(command.removeprefix("$ paddock")))
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith(shown)
