"""What a program in a sandbox cannot reach, and that ordinary programs still work there."""

import os
import platform
import pty
import shutil
import signal
import socket

import pytest

from harness import PYTHON, wait_until

NAMESPACES = ["user", "mnt", "pid", "net", "ipc", "uts", "cgroup"]


def test_every_namespace_is_new(box):
    paths = [f"/proc/self/ns/{name}" for name in NAMESPACES]
    inside = box.output("readlink", *paths).split()
    assert len(inside) == len(paths)
    assert set(inside).isdisjoint(map(os.readlink, paths))


def test_no_privilege_and_no_signal_setting_is_left(box):
    def spoil_signals():
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    lines = box.output("cat", "/proc/self/status", preexec_fn=spoil_signals).splitlines()
    status = {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}
    for name in ["CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb", "SigBlk", "SigIgn"]:
        assert int(status[name], 16) == 0, name
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert status["NSsid"] == status["Pid"]


def test_the_environment_and_descriptors_are_not_inherited(box):
    box.env["API_TOKEN"] = "hunter2"
    lines = box.output("env").splitlines()
    names = {line.split("=")[0] for line in lines if "=/run/paddock/ca" not in line}
    assert {name for name in names if not name.startswith("PADDOCK_")} == {
        "HOME",
        "LANG",
        "PATH",
        "TMPDIR",
        "USER",
    }
    with box.put(box.outside / "open").open() as file:
        listed = box.output("ls", "/proc/self/fd", pass_fds=[file.fileno()])
    assert listed.split() == ["0", "1", "2", "3"]  # the last is the listing itself


def test_the_terminal_is_out_of_reach(box):
    ours, theirs = pty.openpty()
    with os.fdopen(ours), os.fdopen(theirs):
        script = "test -t 0 || echo pipe; (: </dev/tty) 2>/dev/null || echo none; ls /dev/pts"
        assert box.sh(script, stdin=theirs).split() == ["pipe", "none", "ptmx"]


def test_home_and_temporary_folders_are_empty_writable_and_fresh(box):
    script = 'for d in "$HOME" /var/tmp /dev/shm; do ls -A "$d"; : >"$d/f"; done; : >/tmp/f'
    assert box.sh("test ! -e /tmp/f; " + script) == ""
    assert box.sh("test ! -e /tmp/f; " + script) == ""


def test_the_rest_of_the_host_is_absent_or_read_only(box):
    own = [box.put(box.home / ".bashrc"), box.put(box.outside / "file")]
    system = ["/etc/shadow", "/etc/ssh", "/etc/ssl/private", "/etc/pip.conf", "/etc/npmrc"]
    system += ["/usr/local/etc", "/var/log", "/sys/fs", "/opt"]
    assert box.visible(*own, *system, "/etc/passwd") == ["/etc/passwd"]
    assert box.sh('for d in / /usr /etc /dev /run/paddock; do test ! -w "$d"; done') == ""
    devices = box.sh("find /dev -maxdepth 1 ! -type d ! -type l -printf '%f '")
    assert set(devices.split()) == {"null", "zero", "full", "random", "urandom", "tty"}


def test_root_does_not_own_the_kernel(box):
    code = """
        import os, stat
        for folder, folders, files in os.walk("/proc"):
            folders[:] = [name for name in folders if not name.isdigit()]
            for name in files:
                path = os.path.join(folder, name)
                mode = os.lstat(path).st_mode
                if stat.S_ISREG(mode) and os.access(path, os.W_OK):
                    print("writable", path)
                private = not mode & stat.S_IROTH and os.access(path, os.R_OK)
                if private and not path.startswith("/proc/sys/net"):  # the sandbox's own
                    print("readable", path)
        for name in ["null", "zero", "full", "random", "urandom", "tty"]:
            assert os.statvfs("/dev/" + name).f_flag & os.ST_RDONLY
    """
    assert box.python(code) == ""


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_system_files_for_root_alone_are_closed_also_in_a_folder_with_a_mount(box):
    box.set_up += [
        "mount -t tmpfs -o mode=755 none /usr/src",
        "echo open >/usr/src/open",
        "echo closed >/usr/src/closed",
        "chmod 600 /usr/src/closed",
    ]
    assert box.sh("cat /usr/src/open; cat /usr/src/closed 2>/dev/null || :") == "open"


def test_the_init_is_closed_to_the_program(box):
    code = """
        import ctypes, os, resource, signal
        def refused(action, *arguments):
            try:
                action(*arguments)
            except PermissionError:
                return True
            return False
        for name in ["environ", "mem", "exe", "root/etc/passwd", "fd/3"]:
            assert refused(open, "/proc/1/" + name), name
        assert refused(resource.prlimit, 1, resource.RLIMIT_NOFILE, (0, 0))
        assert refused(os.setpriority, os.PRIO_PROCESS, 1, 19)
        assert ctypes.CDLL(None).ptrace(0x4206, 1, 0, 0) == -1  # PTRACE_SEIZE
        for number in [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM]:
            os.kill(1, number)
        print(sorted(name for name in os.listdir("/proc") if name.isdigit()))
    """
    assert box.python(code) == "['1', '2']"


CONNECT = """
    import socket, sys
    for address in sys.argv[1:]:
        family = socket.AF_INET if address.isdigit() else socket.AF_UNIX
        target = ("127.0.0.1", int(address)) if address.isdigit() else address.replace("@", "\\0")
        print(socket.socket(family).connect_ex(target) == 0)
"""


def test_no_socket_of_the_host_can_be_connected_to(box):
    venv = box.home / "venv"
    box.put(venv / "pyvenv.cfg", "home = /usr/bin")
    box.put(venv / "bin/tool")
    box.on_path(venv / "bin")
    paths = [box.folder / "s", box.outside / "s", venv / "bin/s"]
    abstract = f"@{box.top.name}"
    servers = [socket.create_server(("127.0.0.1", 0))]
    for address in [*paths, abstract]:
        servers.append(socket.socket(socket.AF_UNIX))
        servers[-1].bind(str(address).replace("@", "\0"))
        servers[-1].listen()
    agent = {"mounts": [str(box.outside)]}
    assert box.visible(*paths, agent=agent) == list(map(str, paths))
    port = servers[0].getsockname()[1]
    assert box.python(CONNECT, port, abstract, *paths, agent=agent).split() == ["False"] * 5
    for server in servers:
        server.close()


def test_the_network_has_no_link_but_loopback(box):
    code = """
        import socket
        server = socket.create_server(("localhost", 0))
        socket.create_connection(("localhost", server.getsockname()[1]))
        socket.gethostbyname(socket.gethostname())
        print([name for _, name in socket.if_nameindex() if name == "lo" or "eth" in name])
        print(len(open("/proc/net/route").readlines()[1:]))
    """
    assert box.python(code).split() == ["['lo']", "0"]


CALLS = {
    "x86_64": {"bpf": 321, "keyctl": 250, "perf": 298, "userfaultfd": 323, "unshare": 272},
    "aarch64": {"bpf": 280, "keyctl": 219, "perf": 241, "userfaultfd": 282, "unshare": 97},
}[platform.machine()]


def test_the_filter_refuses_what_ordinary_programs_do_not_need(box):
    code = f"""
        import ctypes, errno, termios
        calls = {CALLS}
        libc = ctypes.CDLL(None, use_errno=True)
        def show(result):
            print(errno.errorcode[ctypes.get_errno()] if result == -1 else "allowed")
        for name in ["bpf", "keyctl", "perf", "userfaultfd"]:
            show(libc.syscall(calls[name], -1, 0, 0, 0, 0))
        show(libc.syscall(calls["unshare"], 0x10000000))
        show(libc.syscall(428, -1, 0, 0))  # open_tree
        for request in [termios.TIOCSTI, termios.TIOCSTI | 1 << 32, termios.TIOCLINUX]:
            show(libc.ioctl(-1, ctypes.c_ulong(request), 0))
        for number in [425, 435, 467, 0x40000000 + 39]:  # io_uring, clone3, a later call, x32
            show(libc.syscall(number, 0, 0, 0))
        for family in [40, 38, 17]:  # vsock, the kernel's ciphers, packets
            show(libc.socket(family, 1, 0))
    """
    assert box.python(code).split() == ["EPERM"] * 9 + ["ENOSYS"] * 4 + ["EAFNOSUPPORT"] * 3


@pytest.mark.skipif(platform.machine() != "x86_64", reason="is about x86-64")
def test_a_32_bit_call_ends_the_program(box):
    box.put("a.c", 'int main(void) { int call = 20; __asm__ volatile("int $0x80" : "+a"(call)); }')
    assert box.exec("sh", "-c", "gcc a.c && exec ./a.out").returncode in (
        128 + signal.SIGSYS,
        128 + signal.SIGSEGV,  # from a kernel that has no such calls
    )


ORDINARY = {
    "gcc": "echo 'int main(){}' >a.c; gcc a.c; ./a.out; echo ok",
    "git": "git init -q; : >f; git add f; git -c user.name=a -c user.email=a@b commit -qm ok; "
    "git log --format=%s",
    "node": 'node -e "os.cpus(); os.userInfo(); os.networkInterfaces(); '
    "fs.promises.readFile('/etc/hosts').then(() => child_process.execSync('echo ok >&2'))\" 2>&1",
    "go": "echo 'package main; func main() { println(\"ok\") }' >a.go; go run a.go 2>&1",
    "ps": "ps ax >/dev/null; echo ok >/dev/stdout",
}


@pytest.mark.parametrize(
    "program",
    [pytest.param(name, marks=[pytest.mark.heavy] * (name == "go")) for name in ORDINARY],
)
def test_ordinary_programs_work(box, program):
    found = shutil.which(program)
    if not found or not os.path.realpath(found).startswith("/usr/"):
        pytest.skip(f"{program} is not installed under /usr")
    box.on_path(os.path.dirname(found))
    assert box.sh(ORDINARY[program]) == "ok"


def test_python_has_processes_terminals_and_certificates(box):
    code = """
        import multiprocessing, os, pty, ssl
        print(multiprocessing.Pool(2).map(abs, [-1, -2]), flush=True)
        child, terminal = pty.fork()
        if child == 0:
            os.execlp("sh", "sh", "-c", "printf typed >/dev/tty; read line")
        certificates = ssl.create_default_context().cert_store_stats()["x509"]
        print(os.read(terminal, 5).decode(), certificates > 0)
    """
    assert box.python(code) == "[1, 2]\ntyped True"


def test_two_sandboxes_do_not_see_each_other(box):
    script = "touch mine /tmp/mine ~/mine /dev/shm/mine; echo ready; exec sleep 100"
    first = box.start("exec", "--", "sh", "-c", script)
    assert first.stdout.readline() == "ready\n"
    assert (
        box.sh("find . /tmp ~ /dev/shm -name mine; cat /proc/[0-9]*/comm | grep sleep || :") == ""
    )
    first.terminate()
    wait_until(lambda: first.poll() is not None)


def test_without_namespaces_it_refuses_and_doctor_names_the_fix(box):
    # The limit is lowered in a user namespace of the test's own.
    line = f'echo 0 >/proc/sys/user/max_user_namespaces && exec {box.binary} "$@"'
    box.binary = box.put(
        box.top / "limited", f"#!/bin/sh\nexec unshare -r sh -c '{line}' sh \"$@\"", 0o755
    )
    refused = box.exec(PYTHON, "-c", "open('ran', 'w')")
    assert refused.returncode == 3
    assert "paddock doctor" in refused.stderr
    assert not (box.folder / "ran").exists()
    doctor = box("doctor")
    assert doctor.returncode == 3
    assert "user.max_user_namespaces" in doctor.stdout


def test_with_a_covered_proc_it_refuses_and_doctor_names_the_fix(box):
    box.mount("--bind", "/dev/null", "/proc/cmdline")
    refused = box.exec("echo", "ran")
    assert (refused.returncode, refused.stdout) == (3, "")
    assert "systempaths=unconfined" in box("doctor").stdout


def test_doctor_finds_this_machine_fit(box):
    doctor = box("doctor")
    assert doctor.returncode == 0, doctor.stdout
    assert "ran a program" in doctor.stdout
