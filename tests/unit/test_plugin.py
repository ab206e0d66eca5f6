"""The plugin's own tests on the oldest LLVM and on the newest. `python -m tests.fuzz.clangs` has the others."""

import pytest

from ccwrap.core import toolchain
from tests.support import lit


@pytest.mark.parametrize("major", [19, 22])
def test_each_transformation_guard_and_refusal(major, tmp_path):
    passed = lit.passed(toolchain.find(f"clang-{major}", False, ""), tmp_path)
    assert passed >= len(list(lit.TESTS.rglob("*.ll"))) - 2  # one is for LLVM 22, and one for an LLVM without Polly
