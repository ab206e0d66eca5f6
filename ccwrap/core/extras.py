"""The message for a feature whose packages were not installed."""

import os
import shlex
import sys
from importlib.util import find_spec

from ccwrap.core.errors import UserError


def install_command(requirement: str) -> str:
    """For this very installation, in which pip finds ccwrap and so fetches only what it lacks."""
    prefix = os.path.dirname(os.path.dirname(sys.executable))
    is_pipx = os.path.exists(os.path.join(prefix, "pipx_metadata.json"))
    pip = ["pipx", "runpip", os.path.basename(prefix)] if is_pipx else [sys.executable, "-m", "pip"]
    return shlex.join([*pip, "install", requirement])


def require(feature: str, extra: str, *modules: str) -> None:
    """With no `extra`, the modules are ones that ccwrap always needs."""
    if missing := [name for name in modules if not find_spec(name)]:
        command = install_command(f"ccwrap[{extra}]" if extra else "ccwrap")
        raise UserError(f"{feature} needs {' and '.join(missing)}: {command}")
