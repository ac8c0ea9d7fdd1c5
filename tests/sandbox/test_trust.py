"""An agent trusts the run's certificate, wherever it looks for authorities."""

import shutil
from pathlib import Path

import pytest

SYSTEM_BUNDLE = Path("/etc/ssl/certs/ca-certificates.crt")
JAVA_STORE = Path("/etc/ssl/certs/java/cacerts")
CERTIFI = "lib/python3.11/site-packages/certifi/cacert.pem"

SHAKE_HANDS = """
    import socket, ssl, sys
    for place in sys.argv[1:]:
        kind = "capath" if place.endswith("/") else "cafile"
        context = ssl.create_default_context(**{kind: place})
        plain = socket.create_connection(("shop.example", 443))
        print(context.wrap_socket(plain, server_hostname="shop.example").version())
"""

needs_bundle = pytest.mark.skipif(not SYSTEM_BUNDLE.exists(), reason="needs ca-certificates")


@needs_bundle
def test_the_system_bundle_and_folder_and_certifi_trust_it(box):
    bundles = []
    for venv in [box.folder / ".venv", box.home / "venv"]:
        box.put(venv / "pyvenv.cfg", "home = /usr/bin")
        box.put(venv / "bin/tool")
        bundles.append(box.put(venv / CERTIFI, "# none\n"))
    box.on_path(box.home / "venv/bin")
    places = [SYSTEM_BUNDLE, "/etc/ssl/certs/", *bundles]
    assert box.python(SHAKE_HANDS, *places).split() == ["TLSv1.3"] * 4
    assert [bundle.read_text() for bundle in bundles] == ["# none\n"] * 2


@needs_bundle
def test_the_variables_keep_the_systems_authorities(paddock):
    script = 'cat "$SSL_CERT_FILE"; echo SPLIT; cat "$NODE_EXTRA_CA_CERTS"'
    bundle, certificate = paddock("exec", "--", "sh", "-c", script).stdout.split("SPLIT\n")
    assert certificate.count("BEGIN CERTIFICATE") == 1
    assert bundle == f"{SYSTEM_BUNDLE.read_text()}\n{certificate}"


def test_a_changed_bundle_is_no_change_to_the_workspace(paddock):
    paddock.write(".venv/pyvenv.cfg", "home = /usr/bin")
    paddock.write(f".venv/{CERTIFI}", "# none\n")
    agent = ["grep", "-c", "BEGIN", f".venv/{CERTIFI}"]
    done = paddock.run({"task": "t", "goals": [{"answer": {"type": "string"}}]}, agent=agent)
    assert done.trial["answer"].strip() == "1"
    assert "cacert" not in done.trace_path().read_text()


def test_a_hidden_or_linked_bundle_shows_nothing(box):
    box.put(".venv/pyvenv.cfg", "home = /usr/bin")
    bundle = box.put(f".venv/{CERTIFI}", "# none\n")
    assert box.visible(bundle, agent={"hide": ["cacert.pem"]}) == []
    assert box.visible(bundle, agent={"hide": ["certifi"]}) == []
    bundle.unlink()
    bundle.symlink_to(box.put(box.outside / "private", "text"))
    assert box.visible(bundle, box.outside / "private") == []


@pytest.mark.skipif(not (shutil.which("keytool") and JAVA_STORE.exists()), reason="needs Java")
def test_javas_store_has_it(paddock):
    listing = [
        "keytool",
        "-list",
        "-cacerts",
        "-storepass",
        "changeit",
        "-rfc",
        "-alias",
        "paddock",
    ]
    script = '"$@" | tr -d "\\r" | tail -n +4; echo SPLIT; cat "$NODE_EXTRA_CA_CERTS"'
    listed, certificate = paddock("exec", "--", "sh", "-c", script, "sh", *listing).stdout.split(
        "SPLIT"
    )
    assert certificate.strip() in listed
