"""The plan server's life: one start, parallel service, death, replacement and leaving."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from ccwrap.core import installation
from ccwrap.driver import client
from ccwrap.predict import request
from tests.support.project import CCWRAP, KERNEL, processes_with, sockets_of, wait_until

pytestmark = pytest.mark.cold


def socket_of(project):
    (path,) = (path for path in project.cache.glob("server-*/*") if path.is_socket())
    return path


def workers(project):
    (server,) = project.servers()
    return [pid for pid, parent in processes_with(f"{project.cache}/server-").items() if parent == server]


def test_64_compiles_at_once_on_one_cache_start_one_server(project):
    for number in range(4):
        project.write(f"k{number}.c", KERNEL.replace("sum = 0", f"sum = {number}"))
    rules = "".join(f"all: {n}.o\n{n}.o: ; $(CC) -O2 -c k{n % 4}.c -o $@\n" for n in range(64))
    project.write("Makefile", rules)
    # This returns only once nothing holds make's pipes open.
    project.ok("make", "-j64", f"CC={CCWRAP}", CCWRAP_SERVER_IDLE=600, CCWRAP_TIMEOUT=200)
    assert len(project.servers()) == 1
    for pid in [*project.servers(), *workers(project)]:
        held = [os.readlink(f"/proc/{pid}/fd/{n}") for n in os.listdir(f"/proc/{pid}/fd")]
        assert len({name for name in held if name.startswith("pipe:")}) == 1  # its own, to the workers
    stats = project.stats()
    assert stats["hits"] + stats["misses"] == 64 and stats["planned_functions"] == stats["misses"]
    for number in range(4):
        alone = project.compile("-O2", f"k{number}.c", CCWRAP_SERVER="0", CCWRAP_DIR=project.root / "alone")
        assert {project.read(f"{n}.o") for n in range(number, 64, 4)} == {alone}
    assert not list((project.root / "alone").glob("server-*"))


def test_a_stalled_request_does_not_hold_up_another(project):
    project.compile("-O2", "kernel.c")
    stalled = client.connect(str(socket_of(project)))
    before = project.servers()
    project.compile("-O3", "kernel.c", CCWRAP_TIMEOUT=10)
    assert project.servers() == before and socket_of(project)  # a client that timed out would have removed it
    stalled.close()


def test_settings_are_taken_per_request(project):
    jammed = project.compile("-O2", "kernel.c")
    assert project.compile("-O2", "kernel.c", CCWRAP_PLUGIN="0") != jammed
    project.lock(product="")
    assert project.compile("-O2", "kernel.c") == project.plain("-O2", "kernel.c")
    assert len(project.servers()) == 1


def test_being_killed_in_the_middle_of_a_request(project):
    project.compile("-O2", "kernel.c")
    (server,) = project.servers()
    os.killpg(server, signal.SIGSTOP)
    child = subprocess.Popen([CCWRAP, "-O3", "-c", "kernel.c"], cwd=project.folder, env=project.env)
    wait_until(lambda: sockets_of(child.pid) == 3)  # the plugin's two, and the server's
    os.killpg(server, signal.SIGKILL)
    assert child.wait(120) == 0
    assert project.read("kernel.o") == project.compile(
        "-O3", "kernel.c", CCWRAP_SERVER="0", CCWRAP_DIR=project.root / "new"
    )
    project.compile("-O3", "-fPIC", "kernel.c")
    assert project.servers() not in ([], [server])


def test_a_hung_server_is_abandoned(project):
    project.compile("-O2", "kernel.c")
    os.killpg(project.servers()[0], signal.SIGSTOP)
    assert project.compile("-O3", "kernel.c", CCWRAP_TIMEOUT=3) != project.plain("-O3", "kernel.c")
    project.compile("-O3", "-fPIC", "kernel.c")
    assert len(project.servers()) == 2


def test_a_dead_worker_is_replaced_and_none_outlives_the_supervisor(project):
    project.compile("-O2", "kernel.c")
    wait_until(lambda: len(workers(project)) >= 2)
    first = workers(project)
    os.kill(first[0], signal.SIGKILL)
    wait_until(lambda: set(workers(project)) - set(first))
    os.kill(project.servers()[0], signal.SIGKILL)
    wait_until(lambda: not project.servers())


def test_an_upgrade_replaces_it(project):
    models = shutil.copytree(installation.MODELS, project.root / "models", ignore=shutil.ignore_patterns("labels"))
    env = {"CCWRAP_MODELS": models, "CCWRAP_SERVER_IDLE": 600}
    project.compile("-O2", "kernel.c", **env)
    (old,) = project.servers()
    (models / "loops.json").write_text((models / "loops.json").read_text() + "\n")
    project.compile("-O2", "kernel.c", **env)
    wait_until(lambda: old not in project.servers())
    assert len(project.servers()) == 1


def test_it_leaves_when_idle(project):
    project.compile("-O2", "kernel.c", CCWRAP_SERVER_IDLE=1)
    wait_until(lambda: not project.servers())
    assert [path.name for path in project.cache.glob("server-*/*")] in ([], ["start.lock"])


def test_a_cache_path_too_long_for_a_socket_address(project):
    project.cache = project.root / ("c" * 150)
    project.compile("-O2", "kernel.c", CCWRAP_DIR=project.cache)
    assert len(project.servers()) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_it_refuses_other_users_even_if_its_socket_is_opened_to_them(project):
    project.compile("-O2", "kernel.c")
    path = socket_of(project)
    assert path.parent.stat().st_mode & 0o777 == 0o700
    path.parent.chmod(0o777)
    path.chmod(0o777)
    ask = f"""
import os, socket, sys
os.setuid(int(sys.argv[1]))
with socket.socket({int(socket.AF_UNIX)}) as connection:
    connection.connect({path.name!r})
    try:
        connection.sendall(bytes(8))
        print(bool(connection.recv(8)))
    except ConnectionError:
        print(False)
"""
    assert [project.ok(sys.executable, "-c", ask, uid, cwd=path.parent) for uid in (0, 65534)] == [
        "True\n",
        "False\n",
    ]


def test_hosts_that_share_a_cache_keep_a_server_each(project, monkeypatch):
    project.compile("-O2", "kernel.c")
    own, cache = socket_of(project), str(project.cache)
    identity = installation.identity(installation.MODELS, cache)
    assert request.socket_path(cache, identity) == str(own)
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(nodename="another"))
    assert installation.identity(installation.MODELS, cache) == identity
    assert request.socket_path(cache, identity) != str(own)
