"""docs/scenarios.md against the loader."""

import re

from harness import ROOT

PAGE = (ROOT / "docs/scenarios.md").read_text()
EXAMPLES = dict(re.findall(r"^`([\w.]+)`:\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


def declared(supported):
    """The (owner, key) pairs of the loader's tables."""
    source = (ROOT / "src/scenario/keys.c").read_text()
    tables = re.findall(r'_keys = \{"(.*?)", KEYS\((.*?)\)\};', source, re.DOTALL)
    assert len(tables) == source.count("\nconst struct key_table ")
    return {
        (owner.replace("\\", ""), key)
        for owner, keys in tables
        for key, use in re.findall(r'\{"([\w-]+)", (\w+)\}', keys)
        if (use != "KEY_UNSUPPORTED") == supported
    }


def tables(heading):
    """What `heading` captures of each table's first cell, with the cells of its rows."""
    for owner, rows in re.findall(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE):
        yield owner, [row.split("|")[1:] for row in rows.splitlines()]


def quoted(cell):
    return re.findall(r"`([\w-]+)`", cell)


def test_the_page_describes_exactly_the_keys_that_work():
    described = {
        (owner, key)
        for owner, rows in tables("key of (.*?)")
        for row in rows
        for key in quoted(row[0])
    }
    assert described == declared(supported=True)


def test_the_page_lists_exactly_the_keys_that_are_refused():
    ((_, rows),) = tables(r"(in) \| keys")
    listed = {(row[0].strip(), key) for row in rows for key in quoted(row[1])}
    assert listed == declared(supported=False)


def test_the_examples_pass_paddock_check(paddock):
    assert sum(name.endswith(".yaml") for name in EXAMPLES) == PAGE.count("```yaml")
    for name, text in EXAMPLES.items():
        paddock.write(name, text)
    checked = paddock("check", ".")
    assert checked.returncode == 0, checked.stdout + checked.stderr
    names = re.findall(r"^ok +(\S+): the reference passes", checked.stdout, re.MULTILINE)
    assert names == [
        "broken/lamp",
        "broken/mug",
        "hostile",
        "online",
        "report",
        "shop",
        "talk",
        "undelivered",
    ]


def test_the_error_on_the_page_is_the_real_one(paddock):
    paddock.write("shop.yaml", EXAMPLES["shop.yaml"].replace("maximum", "max"))
    message = paddock("check", "shop.yaml").stderr.removeprefix("paddock: ")
    assert f"```\n{message}```" in PAGE
