"""Each program's profile for PGO, trained on the tuning input."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from benchmarks.libraries import programs, running
from ccwrap.core import files, processes

FILE_NAME = "app.profdata"
FLAGS = f"-O3 -fprofile-use={FILE_NAME}"
# Counters keep unused functions in the link, and the project leaves out what only those call.
_INSTRUMENTED = "-O3 -fprofile-generate -no-pie -Wl,--unresolved-symbols=ignore-all"


def trained(name: str) -> Path:
    path = programs.BUILD / "profiles" / f"{name}.profdata"
    if not path.exists():
        with tempfile.TemporaryDirectory(prefix="ccwrap-profile-") as folder:
            project = programs.prepare(name, Path(folder))
            app = running.make(project, flags=_INSTRUMENTED)
            env = os.environ | {"LLVM_PROFILE_FILE": "app.profraw"}
            processes.check([str(app), "1"], programs.TIMEOUT, cwd=project, env=env)
            merge = [programs.CLANG.replace("clang", "llvm-profdata"), "merge", "app.profraw", "-o", FILE_NAME]
            processes.check(merge, programs.TIMEOUT, cwd=project)
            path.parent.mkdir(parents=True, exist_ok=True)
            files.publish(str(path), (project / FILE_NAME).read_bytes())
    return path
