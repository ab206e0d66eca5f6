import contextlib
import os
import signal

import pytest
from project import KERNEL, MAIN, PLAIN, Project


def _project(tmp_path, major):
    project = Project(tmp_path, major)
    for name, text in {"kernel.c": KERNEL, "main.c": MAIN, "plain.c": PLAIN}.items():
        project.write(name, text)
    yield project
    for server in project.servers():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server, signal.SIGKILL)


@pytest.fixture
def project(tmp_path):
    yield from _project(tmp_path, 19)


@pytest.fixture(params=[19, 22])
def each_clang(tmp_path, request):
    yield from _project(tmp_path, request.param)
