import pytest

MARK = "¦"


@pytest.fixture
def refusal(paddock):
    """Writes files and sees `paddock check` refuse them at the one place that MARK stands."""

    def refuse(files, *arguments):
        places = []
        for name, text in files.items():
            if MARK in text:
                lines = text[: text.index(MARK)].split("\n")
                places.append(f"{name}:{len(lines)}:{len(lines[-1]) + 1}")
            paddock.write(name, text.replace(MARK, "").encode(errors="surrogateescape"))
        (place,) = places
        done = paddock(*(arguments or ("check", next(iter(files)))))
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        assert done.stderr.startswith(f"paddock: {place}: "), done.stderr
        assert done.stderr.count("\n") == 1
        return done.stderr

    return refuse


@pytest.fixture
def results(paddock):
    """Runs a scenario, and gives the result of each call in its one trial."""

    def run(scenario, *arguments):
        return [action["result"] for action in paddock.run(scenario, *arguments).actions()]

    return run
