"""Each fault ends in a right object or in clang's own error."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys

import pytest
from project import CCWRAP, KERNEL, processes_with, wait_until

from ccwrap import installation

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


def faulty_opt(project, fault):
    """An opt that works when it is probed. It has no headers beside it, but finds the built plugin."""
    return project.script("opt", f'case "$1" in -passes=*) {fault};; esac; exec opt-{project.major} "$@"')


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("kill -SEGV $$", "opt"), ("exit 1", "opt"), ("exit 0", "opt"), ("sleep 4242 & wait", "timeout")],
)
def test_a_crashing_or_hanging_opt(project, fault, reason):
    env = {"CCWRAP_OPT": faulty_opt(project, fault), "CCWRAP_TIMEOUT": "2"}
    assert project.compile("-O2", "kernel.c", **env, **LENIENT) == project.plain("-O2", "kernel.c")
    assert project.stats()["fallbacks"] == {reason: 1}
    wait_until(lambda: not processes_with("sleep\x004242"))
    strict = project.run(CCWRAP, "-O2", "-c", "kernel.c", **env)
    assert strict.returncode == 1 and f"strict is set: {reason}".encode() in strict.stderr
    assert not (project.folder / "kernel.o").exists()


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


@contextlib.contextmanager
def paused_at(project, step):
    """A compile of kernel.c that has started a tool whose arguments match `step`, and waits there."""
    reached, armed = project.root / "reached", project.root / "armed"
    pause = f'case "$*" in {step}) [ -e {armed} ] && echo $$ >{reached} && exec sleep 4343;; esac'
    # The -cc1 line names the compiler by the path that the driver was started under.
    clang = project.script("clang", f'{pause}; exec bash -c \'exec -a "$0" {project.clang} "$@"\' "$0" "$@"')
    project.env.update(CCWRAP_CC=clang, CCWRAP_OPT=project.script("opt", f'{pause}; exec opt-19 "$@"'))
    flags = ["-O2", "-no-canonical-prefixes", "kernel.c"]
    project.write("kernel.c", KERNEL + "int older;")
    project.compile(*flags)
    project.write("kernel.c", KERNEL)
    armed.touch()
    argv = ["env", "--default-signal=INT", CCWRAP, "-c", *flags]  # a test run in the background inherits it ignored
    child = subprocess.Popen(argv, cwd=project.folder, env=project.env, start_new_session=True)
    tool = int(wait_until(lambda: reached.exists() and reached.read_text()))
    try:
        yield child, tool, flags
    finally:
        armed.unlink()
        for group in child.pid, tool:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        child.wait()


STEPS = [
    "*front-end.ir*",
    "*ir-dump-directory*",
    "*print-pipeline*",
    "*ccwrap-jam*",
    "*reordering*",
    "-cc1*disable-llvm-passes*",
]


@pytest.mark.parametrize("step", STEPS)
def test_kill_9_at_each_step(project, step):
    with paused_at(project, step) as (child, _, flags):
        os.killpg(child.pid, signal.SIGKILL)
    left = project.files()
    assert left.pop("kernel.o", None) in (None, project.plain(*flags))
    assert left.keys() == {"kernel.c", "main.c", "plain.c"}
    assert project.compile(*flags) == project.compile(*flags, CCWRAP_DIR=project.root / "new") != project.plain(*flags)


@pytest.mark.parametrize(
    ("step", "number"), [(STEPS[1], signal.SIGINT), (STEPS[3], signal.SIGINT), (STEPS[1], signal.SIGTERM)]
)
def test_an_interrupt_leaves_no_child_and_no_file(project, step, number):
    with paused_at(project, step) as (child, tool, _):
        child.send_signal(number)
        assert child.wait(60) == -number
        assert not os.path.exists(f"/proc/{tool}")
    assert not list(project.tmp.iterdir())
    assert project.files().keys() == {"kernel.c", "main.c", "plain.c"}


INTERRUPTED_AS_IT_STARTS = """
import os, signal, subprocess
from ccwrap import processes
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
@pytest.mark.parametrize("size", ["4k", "8k"])
def test_a_full_temporary_folder(project, size):
    done = with_mount(project, f"size={size}", project.tmp, f"{CCWRAP} -O2 -c kernel.c", **LENIENT)
    assert (done.returncode, done.stderr) == (0, b"")
    assert project.read("kernel.o") == project.plain("-O2", "kernel.c")
    assert project.stats()["fallbacks"] == {"no-dump": 1}


@as_root
@pytest.mark.parametrize("fill", ["", "head -c 4096 /dev/zero >out/fill;"])
def test_a_full_output_folder(project, fill):
    def outcome(compiler):
        command = f"{fill} {compiler} -O2 -fno-crash-diagnostics -c kernel.c -o out/a.o && ls -A out && cat out/a.o"
        done = with_mount(project, "size=4k", project.folder / "out", command, **LENIENT)
        return done.returncode, done.stdout, done.stderr.splitlines()[:1]  # a stack trace may follow

    assert outcome(CCWRAP) == outcome(project.clang)
    assert project.stats()["fallbacks"] == ({} if fill else {"io": 1})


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
    calls = "".join(f"g({number});" for number in range(5100))
    project.write("b.c", "void g(int);" + KERNEL.replace("{", "{" + calls, 1))
    assert "instructions" in project.explain("-O2", "b.c")["product"]["reasons"][0]
