"""The processes of a run that a test started."""

from pathlib import Path


def status(pid):
    """Empty for a process that has ended."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_running(pid):
    return status(pid).get("State", "Z")[0] != "Z"


def family(pid):
    parents = {int(it.name): status(it.name).get("PPid") for it in Path("/proc").glob("[0-9]*")}
    members = [pid]
    for member in members:
        members += [child for child, parent in parents.items() if parent == str(member)]
    return members


def broker_of(runner):
    (broker,) = (pid for pid in family(runner) if status(pid).get("Name") == "broker")
    return broker


def peak_mib(runner):
    """Of each of Paddock's own processes."""
    statuses = {pid: status(pid) for pid in family(runner)}
    return {
        pid: int(it["VmHWM"].split()[0]) / 1024
        for pid, it in statuses.items()
        if it.get("Name") in ("paddock", "broker", "launcher")
    }
