"""The lock file and settings in released/ are those of the first release, f968e6c, and must never be changed."""

import shutil
import tomllib
from pathlib import Path

import pytest

from ccwrap.core import config_file, lock
from ccwrap.tune import locking
from tests.support.project import CCWRAP

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def released(project):
    shutil.copytree(RELEASED, project.folder, dirs_exist_ok=True)
    project.write("../config/ccwrap/ccwrap.toml", project.read("own.toml"))
    project.env |= dict.fromkeys(["CCWRAP_CC", "CCWRAP_STRICT", "CCWRAP_SERVER_IDLE"])
    return project


def test_its_settings_mean_the_same(released):
    shown = {line.partition("  #")[0].strip() for line in released.ok(CCWRAP, "config").splitlines()}
    assert shown >= {"cc = clang-19", "server_idle = 20.0", f"maxsize = {2 << 30}", "strict = true"}
    assert shown >= {"exclude = ['skipped', 'vendor/*']", f'logfile = {released.root}/config/ccwrap/builds "é".log'}
    assert config_file.tune_table(str(RELEASED / "ccwrap.toml")) == {"build": "make", "run": "./app", "budget": 90}


def test_its_plans_are_carried_out_whole(released):
    found = released.explain("-O2", "kernel.c")
    for entry in tomllib.loads(released.read("ccwrap.lock").decode())["function"]:
        if entry["file"] == "kernel.c":
            own = found[entry["name"]]
            assert (own["origin"], own["plan"]) == ("lock", {k: v for k, v in entry.items() if k not in lock.SELECTORS})
    released.assert_same_results("kernel.c", "main.c", flags=["-O2"], planned=2)
    assert "(from the lock)" in released.ok(CCWRAP, "explain", "--", "-Oz", "-c", "kernel.c", CCWRAP_EXCLUDE="none")


def test_its_entries_are_written_again_without_loss(tmp_path):
    locked = lock.read(str(RELEASED / "ccwrap.lock"))
    locking.update(path := tmp_path / "ccwrap.lock", [*locked.entries, *locked.files], [])
    assert tomllib.loads(path.read_text()) == tomllib.loads((RELEASED / "ccwrap.lock").read_text())
