"""Fetch Debian's source packages into build/sources, without root and without touching apt's own state."""

from __future__ import annotations

import shutil
from pathlib import Path

from ccwrap import processes

SOURCES = Path(__file__).resolve().parent.parent / "build" / "sources"


def _apt_options() -> list[str]:
    """Options for a private list of source packages, from the archives that this machine already uses."""
    state = SOURCES / "apt"
    options = [f"-oDir::Etc::SourceList={state}/sources.list", f"-oDir::Etc::SourceParts={state}/none"]
    options += [f"-oDir::State::Lists={state}/lists", "-oDir::Cache::PkgCache=", "-oDir::Cache::SrcPkgCache="]
    if not (state / "ready").exists():
        for folder in "lists/partial", "none":
            (state / folder).mkdir(parents=True, exist_ok=True)
        ask = ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main", "Origin: Debian"]
        archives = sorted(set(processes.check(ask, 60).decode().splitlines()))
        if not archives:
            raise SystemExit("apt knows no Debian archive; run `apt-get update` first")
        (state / "sources.list").write_text("\n".join(archives) + "\n")
        processes.check(["apt-get", *options, "update", "-qq"], 600)
        (state / "ready").touch()
    return options


def copy_source(package: str, destination: Path) -> Path:
    """Needs dpkg-dev."""
    folder = SOURCES / package
    if not any(folder.glob("*/debian")):
        folder.mkdir(parents=True, exist_ok=True)
        processes.check(["apt-get", *_apt_options(), "source", "-qq", package], 600, cwd=folder)
    return Path(shutil.copytree(next(folder.glob("*/debian")).parent, destination, symlinks=True))
