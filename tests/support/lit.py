"""Run the plugin's own tests, in toolchain/plugin/test."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from ccwrap.core import installation, processes
from ccwrap.core.plugin import Plugin
from ccwrap.core.toolchain import Toolchain

TESTS = Path(installation.TOOLCHAIN, "plugin", "test")


def passed(toolchain: Toolchain, output: Path) -> int:
    """Raises RuntimeError if one fails."""
    given = {"plugin": Plugin(toolchain).path(), "llvm_bin": os.path.dirname(toolchain.tool("opt")), "output": output}
    argv = [f"{sys.prefix}/bin/lit", "-sv", str(TESTS), *(f"--param={key}={value}" for key, value in given.items())]
    return int(re.findall(r"Passed *: *(\d+)", processes.check(argv, 300).decode())[0])
