"""The plugin's own tests, in toolchain/plugin/test, on each LLVM."""

import os
import re
import sys
from pathlib import Path

import pytest

from ccwrap.core import installation, processes, toolchain
from ccwrap.core.plugin import Plugin


@pytest.mark.parametrize("major", [19, 22])
def test_each_transformation_guard_and_refusal(major, tmp_path):
    found, tests = toolchain.find(f"clang-{major}", False, ""), Path(installation.TOOLCHAIN, "plugin", "test")
    given = {"plugin": Plugin(found).path(), "llvm_bin": os.path.dirname(found.tool("opt")), "output": tmp_path}
    argv = [f"{sys.prefix}/bin/lit", "-sv", str(tests), *(f"--param={key}={value}" for key, value in given.items())]
    passed = re.search(r"Passed *: *(\d+)", processes.check(argv, 300).decode())
    assert int(passed[1]) >= len(list(tests.rglob("*.ll"))) - 2  # one is for LLVM 22, and one for an LLVM without Polly
