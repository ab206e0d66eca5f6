"""Each fault ends in a right object or in clang's own error."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys

import pytest

from ccwrap.core import installation
from tests.support.project import CCWRAP, KERNEL, processes_with, sockets_of, wait_until

pytestmark = pytest.mark.cold

LENIENT = {"CCWRAP_STRICT": "0"}
as_root = pytest.mark.skipif(
    os.geteuid() or subprocess.run(["unshare", "-m", "true"]).returncode,
    reason="mounts need root and a namespace",
)


def with_mount(project, options, folder, command, **env):
    """Run a command with a private tmpfs over a folder."""
    folder.mkdir(exist_ok=True)
    return project.run("unshare", "-m", "sh", "-c", f"mount -t tmpfs -o {options} none {folder} && {command}", **env)


@contextlib.contextmanager
def waiting_for_plans(project, **env):
    """A compile of kernel.c that stands at the point after inlining, since its server is stopped. Also its clang."""
    project.write("kernel.c", KERNEL + "int older;")
    project.compile("-O2", "kernel.c")
    project.write("kernel.c", KERNEL)
    project.stats()
    (server,) = project.servers()
    os.killpg(server, signal.SIGSTOP)
    # A run in the background inherits the signal ignored.
    argv = ["env", "--default-signal=INT", CCWRAP, "-O2", "-c", "kernel.c"]
    options = {"cwd": project.folder, "env": project.environment(**env), "stderr": subprocess.PIPE}
    child = subprocess.Popen(argv, start_new_session=True, **options)
    try:
        wait_until(lambda: sockets_of(child.pid) == 3)  # the plugin's two, and the server's
        (clang,) = (pid for pid, parent in processes_with("-fpass-plugin").items() if parent == child.pid)
        yield child, clang, lambda: os.killpg(server, signal.SIGCONT)
    finally:
        for group, number in (server, signal.SIGCONT), (child.pid, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, number)
        child.communicate()


@pytest.mark.parametrize(
    ("number", "reason", "strict"),
    [(signal.SIGSEGV, "plugin", "1"), (signal.SIGKILL, "plugin", "0"), (signal.SIGSTOP, "timeout", "0")],
)
def test_a_clang_that_crashes_or_hangs_with_the_plugin(project, number, reason, strict):
    with waiting_for_plans(project, CCWRAP_STRICT=strict, CCWRAP_TIMEOUT=1.5) as (child, clang, go_on):
        os.kill(clang, number)
        go_on()
        said = child.communicate(timeout=120)[1]
    assert project.stats()["fallbacks"] == {reason: 1} and not os.path.exists(f"/proc/{clang}")
    if strict == "1":
        assert child.returncode == 1 and f"strict is set: {reason}".encode() in said
    else:
        assert (child.returncode, said) == (0, b"") and project.read("kernel.o") == project.plain("-O2", "kernel.c")
    assert project.files().keys() == {"kernel.c", "main.c", "plain.c", *["kernel.o"] * (strict == "0")}
    assert not list(project.tmp.iterdir())


@pytest.mark.parametrize("server", ["0", "1"])
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("loops.onnx", lambda b: b[:5000] + b"????" + b[5004:]),
        ("loops.json", lambda b: b[:20]),
        ("loops.json", lambda b: b.replace(b'"schema": "', b'"schema": "other')),
    ],
)
def test_a_damaged_model(project, name, damage, server):
    models = shutil.copytree(installation.MODELS, project.root / "models", ignore=shutil.ignore_patterns("labels"))
    (models / name).write_bytes(damage((models / name).read_bytes()))
    env = {"CCWRAP_MODELS": models, "CCWRAP_SERVER": server, **LENIENT}
    assert project.compile("-O2", "kernel.c", **env) == project.plain("-O2", "kernel.c")
    assert project.stats()["fallbacks"] == {"model": 1}
    doctor = project.run(CCWRAP, "doctor", **env)
    assert doctor.returncode == 1 and b"/loops." in doctor.stdout


@pytest.mark.parametrize("whole_group", [True, False])
def test_kill_9(project, whole_group):
    with waiting_for_plans(project) as (child, clang, _):
        (os.killpg if whole_group else os.kill)(child.pid, signal.SIGKILL)
        wait_until(lambda: clang not in processes_with("-fpass-plugin"))
    assert project.files().keys() == {"kernel.c", "main.c", "plain.c"}
    flags = "-O2", "kernel.c"
    assert project.compile(*flags) == project.compile(*flags, CCWRAP_DIR=project.root / "new") != project.plain(*flags)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_child_and_no_file(project, number):
    with waiting_for_plans(project) as (child, clang, _):
        child.send_signal(number)
        assert child.wait(60) == -number
        assert not os.path.exists(f"/proc/{clang}")
    assert not list(project.tmp.iterdir())
    assert project.files().keys() == {"kernel.c", "main.c", "plain.c"}


INTERRUPTED_AS_IT_STARTS = """
import os, signal, subprocess
from ccwrap.core import processes
from ccwrap.driver import clang
from ccwrap.measure.execution import execute

def interrupting(spawn):
    def spawn_and_interrupt(*arguments, **options):
        children.append(spawn(*arguments, **options))
        signal.raise_signal(signal.SIGTERM)
        return children[-1]
    return spawn_and_interrupt

children = []
subprocess._fork_exec, os.posix_spawn = interrupting(subprocess._fork_exec), interrupting(os.posix_spawn)
clang.trap_signals()
try:
    {}
except clang.Interrupted:
    print([os.path.exists(f"/proc/{{child}}") for child in children])
"""


@pytest.mark.parametrize(
    "call",
    ['processes.run(["sleep", "9"], 60)', 'execute("sleep 9", "/", {}, 60)', 'clang.Run(["/bin/sleep", "9"], {})'],
)
def test_an_interrupt_as_a_child_starts_leaves_no_child(project, call):
    assert project.run(sys.executable, "-c", INTERRUPTED_AS_IT_STARTS.format(call)).stdout == b"[False]\n"


@as_root
@pytest.mark.parametrize("options", ["ro", "size=4k"])
def test_a_read_only_or_full_cache(project, options):
    cache = project.root / "limited"
    done = with_mount(
        project,
        options,
        cache,
        f"{CCWRAP} -O2 -c kernel.c && {CCWRAP} -O2 -c kernel.c",
        CCWRAP_DIR=cache,
        CCWRAP_SERVER_IDLE=1,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert project.read("kernel.o") == project.compile("-O2", "kernel.c")


@as_root
def test_a_full_temporary_folder(project):
    command = f"head -c 4096 /dev/zero >{project.tmp}/fill; {CCWRAP} -O2 -c kernel.c"
    done = with_mount(project, "size=4k", project.tmp, command, **LENIENT)
    assert (done.returncode, done.stderr) == (0, b"")
    assert project.read("kernel.o") == project.plain("-O2", "kernel.c")
    assert sum(project.stats()["fallbacks"].values()) == 1


@as_root
@pytest.mark.parametrize("fill", ["", "head -c 4096 /dev/zero >out/fill;"])
def test_a_full_output_folder(project, fill):
    def outcome(compiler):
        command = f"{fill} {compiler} -O2 -fno-crash-diagnostics -c kernel.c -o out/a.o && ls -A out && cat out/a.o"
        done = with_mount(project, "size=4k", project.folder / "out", command, **LENIENT)
        return done.returncode, done.stdout, done.stderr.splitlines()[:1]  # a stack trace may follow

    assert outcome(CCWRAP) == outcome(project.clang)
    assert project.stats()["fallbacks"] == ({} if fill else {"plugin": 1})


@as_root
def test_an_unwritable_output_folder(project):
    project.compile("-O2", "kernel.c")
    done = [
        with_mount(project, "ro", project.folder / "out", f"{cc} -O2 -c kernel.c -o out/a.o")
        for cc in (project.clang, CCWRAP)
    ]
    assert done[0].returncode == done[1].returncode == 1 and done[0].stderr == done[1].stderr


@pytest.mark.parametrize("folder", [None, "/dev/null/cache"])
def test_no_home_and_no_usable_cache(project, folder):
    env = {"HOME": None, "XDG_CACHE_HOME": None, "XDG_CONFIG_HOME": None, "CCWRAP_DIR": folder}
    assert (
        project.compile("-O2", "kernel.c", **env)
        == project.compile("-O2", "kernel.c")
        != project.plain("-O2", "kernel.c")
    )
    assert project.files().keys() == {"kernel.c", "main.c", "plain.c"}


def test_an_oversized_source_or_function_goes_to_clang(project):
    project.write("a.c", KERNEL + "\n" * (16 << 20))
    assert project.compile("-O2", "a.c") == project.plain("-O2", "a.c")
    assert project.stats()["bypassed"] == {"too-large": 1}
    calls = "".join(f"g({number});" for number in range(20_100))
    project.write("b.c", "void g(int);" + KERNEL.replace("{", "{" + calls, 1))
    assert "instructions" in project.explain("-O2", "b.c")["product"]["reasons"][0]


def test_closed_standard_streams_do_not_stop_a_plan(project):
    project.ok("sh", "-c", f"{CCWRAP} -O2 -c kernel.c <&- >&- 2>&-")
    assert project.stats()["planned_functions"] == 1
