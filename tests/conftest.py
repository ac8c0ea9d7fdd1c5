import pytest

from harness import Paddock


@pytest.fixture
def paddock(tmp_path):
    program = Paddock(tmp_path)
    yield program
    program.close()
