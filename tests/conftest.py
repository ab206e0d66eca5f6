import contextlib
import os
import shutil
import signal

import pytest

from ccwrap.core import memo
from tests.support.project import KERNEL, MAIN, PLAIN, Project


@contextlib.contextmanager
def _project(folder, major):
    project = Project(folder, major)
    for name, text in {"kernel.c": KERNEL, "main.c": MAIN, "plain.c": PLAIN}.items():
        project.write(name, text)
    yield project
    for server in project.servers():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server, signal.SIGKILL)


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory):
    """Both toolchains probed, and a plan server running: to do that anew would be most of a short test's time."""
    with _project(tmp_path_factory.mktemp("warm"), 19) as project:
        for major in 19, 22:
            project.compile("-O2", "kernel.c", CCWRAP_CC=shutil.which(f"clang-{major}"), CCWRAP_SERVER_IDLE=3600)
        yield project.cache


def _for_test(request, major):
    with _project(request.getfixturevalue("tmp_path"), major) as project:
        if not request.node.get_closest_marker("cold"):
            warm = request.getfixturevalue("warm_cache")
            shutil.copytree(memo.folder(warm), memo.folder(project.cache))
            for socket in filter(lambda path: path.is_socket(), warm.glob("server-*/*")):
                (folder := project.cache / socket.parent.name).mkdir(0o700)
                (folder / socket.name).symlink_to(socket)
        yield project


@pytest.fixture
def project(request):
    yield from _for_test(request, 19)


@pytest.fixture(params=[19, 22])
def each_clang(request):
    yield from _for_test(request, request.param)
