"""Build the native launcher, and put it in the place of the scripts that a wheel installs."""

from __future__ import annotations

import os

from ccwrap.core import files, installation, processes
from ccwrap.core.errors import UserError
from ccwrap.core.toolchain import LAUNCHER_MARK

_SOURCE = os.path.join(installation.TOOLCHAIN, "launcher", "launcher.c")
# A script reads bin/ccwrap, so that goes last.
_NAMES = (*(f"share/ccwrap/shims/{name}" for name in ("cc", "c++", "clang", "clang++")), "bin/ccwrap++", "bin/ccwrap")


def is_installed(prefix: str) -> bool:
    mark = b"%s\0%s" % (LAUNCHER_MARK, files.digest_of(_SOURCE).encode())
    return all(mark in files.read(os.path.join(prefix, name)) for name in _NAMES)


def install(prefix: str, clang: str) -> None:
    """Nothing is replaced unless it builds and starts ccwrap."""
    trial = os.path.join(prefix, "bin", f"ccwrap-{os.urandom(6).hex()}")
    try:
        with files.Scratch() as scratch:
            digest = f'-DSOURCE_DIGEST="{files.digest_of(_SOURCE)}"'
            processes.check([clang, "-O2", "-s", digest, _SOURCE, "-o", scratch / "launcher"], 120)
            files.publish(trial, program := files.read(scratch / "launcher"), 0o755)
        processes.check([trial, "path", "shims"], 60)
        for name in _NAMES:
            files.publish(os.path.join(prefix, name), program, 0o755)
    except (OSError, RuntimeError) as error:
        raise UserError(f"it cannot be put into {prefix}: {' '.join(str(error).split())[-200:]}") from None
    finally:
        if os.path.exists(trial):
            os.unlink(trial)
