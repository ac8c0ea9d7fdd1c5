import subprocess

import pytest

from broker.outside import Outside


@pytest.fixture(scope="session")
def identity(tmp_path_factory):
    """A self-signed certificate for the tests' hosts, and its key."""
    folder = tmp_path_factory.mktemp("identity")
    names = "subjectAltName=DNS:api.vendor.example,DNS:*.cdn.example,DNS:other.example"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=outside"
    files = ["-out", folder / "ca.pem", "-keyout", folder / "key.pem"]
    subprocess.run([*make.split(), "-addext", names, *files], check=True, capture_output=True)
    return folder / "ca.pem", folder / "key.pem"


@pytest.fixture
def outside(identity):
    with Outside(identity) as server:
        yield server


@pytest.fixture
def plain():
    with Outside(None) as server:
        yield server
