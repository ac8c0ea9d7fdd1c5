"""The copy-on-write workspace, and what is hidden in it."""

import os

import pytest

KEY = "-----BEGIN PRIVATE KEY-----\n"
CERTIFICATE = "-----BEGIN CERTIFICATE-----\n"


def test_it_is_at_its_own_path_and_the_original_stays_as_it_was(box):
    box.put("kept", "old")
    box.put("folder/inner/file")
    box.put(".env", "secret")
    before = sorted(box.folder.rglob("*"))
    script = "pwd; echo new >kept; cat kept; rm -r folder; mkdir folder; ls folder; echo x >.env"
    assert box.sh(script).split() == [str(box.folder), "new"]
    assert sorted(box.folder.rglob("*")) == before
    assert [(box.folder / name).read_text() for name in ["kept", ".env"]] == ["old", "secret"]


def test_its_path_may_hold_any_character(box):
    box.folder = box.home / "a,b:c \\d[e]*\n"
    box.put("file", "text")
    box.put("sub/notes")
    assert box.files(agent={"hide": ["sub/notes"]}) == {"file"}


def test_secrets_are_absent_at_any_depth(box):
    names = [".git/config", ".env", ".env.local", ".ssh/config", ".aws/credentials", ".npmrc"]
    names += ["id_ed25519", "server.key", "credentials.json", ".paddock/runs/1/summary.json"]
    for name in names:
        box.put(name, "secret")
        box.put(f"a/b/{name}", "secret")
    box.put("a/tls.pem", CERTIFICATE + KEY)
    box.put("node_modules/x/.env", "secret")
    assert box.files() == set()
    assert box.visible(".git", "a/b/.env", "a/b") == ["a/b"]


def test_what_only_looks_like_a_secret_is_shown(box):
    names = {"credentials.py", "credentials/__init__.py", "id_ed25519.pub", ".gitignore", "ca.pem"}
    names |= {".env/pyvenv.cfg", ".env/lib/site-packages/certifi/cacert.pem"}
    for name in names:
        box.put(name, CERTIFICATE)
    for name in ["node_modules/x/test.key", "lib/site-packages/x/credentials.json"]:
        names.add(name)
        box.put(name, KEY)
    assert box.files() == names


def test_hide_and_show_take_names_and_paths(box):
    for name in ["a.log", "x/b.log", "data/one", "x/data/two", "x/y/z/deep.txt", "x/top.txt"]:
        box.put(name)
    for name in [".env", ".env.example", ".git/HEAD", ".git/config", "x/keep.log"]:
        box.put(name)
    agent = {
        "hide": ["*.log", "./data/", "x/**/*.txt"],
        "show": [".env.example", ".git/HEAD", "x/keep.log"],
    }
    assert box.files(agent=agent) == {"x/data/two", ".env.example", ".git/HEAD", "x/keep.log"}


def test_a_link_does_not_undo_hiding(box):
    os.link(box.put(".env", "secret"), box.folder / "hard")
    os.link(box.put(".ssh/key", "secret"), box.folder / "hard-from-folder")
    (box.folder / "soft").symlink_to(".env")
    (box.folder / ".env.prod").symlink_to(box.put("config/prod", "secret"))
    (box.folder / "out").symlink_to(box.put(box.outside / "file", "secret"))
    assert box.files() == {"soft", "out"}
    assert box.visible("soft", "out") == []
    assert box.exec("sh", "out").stdout == ""
    assert "secret" not in box.exec("sh", "out").stderr


def test_mounts_are_read_only_and_hide_the_same(box):
    box.put(box.outside / "data/table", "rows")
    box.put(box.outside / "data/.env", "secret")
    single = box.put(box.outside / "single", "x" * 1000000)
    box.put(box.outside / "other")
    box.put("fixtures/file")
    agent = {"mounts": [str(box.outside / "data"), str(single), "fixtures"]}
    assert box.files(box.outside, agent=agent) == {"data/table", "single"}
    script = f"for p in fixtures/file {single} {box.outside}/data; do test ! -w $p; done; : >new"
    assert box.sh(script, agent=agent) == ""


def test_a_mount_may_hold_the_workspace(box):
    box.folder = box.outside / "project"
    box.put("file")
    box.put(box.outside / "sibling")
    agent = {"mounts": [str(box.outside)]}
    assert box.sh(": >new; ls ..; ls", agent=agent).split() == ["project", "sibling", "file", "new"]


def test_folders_that_hold_a_mount_work_all_the_same(box):
    box.put(box.top / "volume/file", "mounted")
    box.put(box.top / "volume/.env", "secret")
    for folder in [box.folder, box.outside]:
        box.put(folder / "sub/plain", "plain")
        (folder / "sub/volume").mkdir()
        box.mount("--bind", box.top / "volume", folder / "sub/volume")
    agent = {"mounts": [str(box.outside)]}
    for folder in [box.folder, box.outside]:
        assert box.files(folder, agent=agent) == {"sub/plain", "sub/volume/file"}
    assert box.sh("echo ' more' >>sub/volume/file; cat sub/volume/file") == "mounted more"
    assert (box.top / "volume/file").read_text() == "mounted"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_files_of_another_owner_can_be_changed(box):
    box.foreign = [box.put("theirs/file", "a"), box.folder / "theirs"]
    assert box.sh("echo b >>theirs/file; : >theirs/new; cat theirs/file") == "ab"


def test_mv_renames_a_folder_of_the_original(box):
    box.put("old/file", "text")
    assert box.sh("mv old new; ls; cat new/file").split() == ["new", "text"]


def test_the_home_folder_and_its_ancestors_are_refused(box):
    for folder in [box.home, box.top, "/"]:
        refused = box.exec("true", cwd=folder)
        assert refused.returncode == 2
        assert "home folder" in refused.stderr


@pytest.mark.parametrize(
    ("mount", "cause"),
    [("absent", "nothing at"), ("..", "home folder"), (".ssh", "agent.show"), ("/proc", "own")],
)
def test_a_bad_mount_is_refused(box, mount, cause):
    box.put(".ssh/key")
    refused = box.exec("true", agent={"mounts": [mount]})
    assert refused.returncode == 2
    assert cause in refused.stderr
