"""Fetch Debian's source packages, without root and without touching apt's own state."""

from __future__ import annotations

import functools
import re
import subprocess
from pathlib import Path

from filelock import FileLock

from ccwrap.core import installation, processes
from ccwrap.core.errors import UserError

SOURCES = (Path(installation.PACKAGE).parent / "build" / "sources").resolve()


def _apt_options(sources: Path) -> list[str]:
    """Options for a private list of source packages, from the archives that this machine already uses."""
    state = sources / "apt"
    options = [f"-oDir::Etc::SourceList={state}/sources.list", f"-oDir::Etc::SourceParts={state}/none"]
    options += [f"-oDir::State::Lists={state}/lists", "-oDir::Cache::PkgCache=", "-oDir::Cache::SrcPkgCache="]
    if not (state / "ready").exists():
        for folder in "lists/partial", "none":
            (state / folder).mkdir(parents=True, exist_ok=True)
        ask = ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main", "Origin: Debian"]
        archives = sorted(set(processes.check(ask, 60).decode().splitlines()))
        if not archives:
            raise UserError("apt knows no Debian archive; run `apt-get update` first")
        (state / "sources.list").write_text("\n".join(archives) + "\n")
        processes.check(["apt-get", *options, "update", "-qq"], 600)
        (state / "ready").touch()
    return options


def _newer_first(first: str, second: str) -> int:
    return 1 if processes.run(["dpkg", "--compare-versions", first, "gt", second], 60).returncode else -1


def _download(package: str, folder: Path, options: list[str]) -> None:
    """The newest version that can be had, since a mirror may list one whose files it lacks."""
    listing = processes.check(["apt-cache", *options, "showsrc", "--only-source", package], 60).decode()
    versions = sorted(set(re.findall(r"^Version: (\S+)$", listing, re.M)), key=functools.cmp_to_key(_newer_first))
    failures = []
    for wanted in [f"{package}={each}" for each in versions] or [package]:
        try:
            processes.check(["apt-get", *options, "source", "-qq", wanted], 600, cwd=folder)
            return
        except RuntimeError as error:
            failures.append(str(error))
    raise RuntimeError("\n".join(failures))


def fetch(package: str, sources: Path = SOURCES) -> Path:
    """The package's unpacked tree, which the caller must not change. Needs dpkg-dev."""
    sources = sources.absolute()
    folder = sources / package
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(sources / "fetch.lock"):
        if not any(folder.glob("*/debian")):
            try:
                _download(package, folder, _apt_options(sources))
            except (OSError, RuntimeError, subprocess.TimeoutExpired) as error:
                advice = f"install dpkg-dev, or delete {sources / 'apt'} to refresh the list of packages"
                raise UserError(f"cannot fetch Debian's source of {package}; {advice}\n{error}") from None
        return next(folder.glob("*/debian")).parent


def version(tree: Path) -> str:
    with open(tree / "debian" / "changelog", errors="replace") as changelog:
        return changelog.readline().partition("(")[2].partition(")")[0]
