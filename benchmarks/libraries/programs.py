"""Lay out each program as a small project: the library sources that it needs, its workload and a Makefile."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import tempfile
from pathlib import Path

from benchmarks import debian
from benchmarks.libraries.recipes import RECIPES, Recipe
from ccwrap.core import files, processes

NUMERIC = ("gsl", "meschach", "kissfft", "libgsm", "libstb")
GENERAL = ("lz4", "bzip2", "lua5.4")
PROGRAMS = NUMERIC + GENERAL

BUILD = debian.SOURCES.parent / "libraries"
WORKLOADS = Path(__file__).resolve().parent / "workloads"
CLANG = os.environ.get("CCWRAP_CC") or "clang-19"
TIMEOUT = 300

_MAKEFILE = """\
CFLAGS ?= -O3
LIBRARY = {objects}

app: workload.o support.o library.a
\t$(CC) $(CFLAGS) $(LDFLAGS) $^ {link} -o $@

library.a: $(LIBRARY)
\trm -f $@
\t$(AR) qcs $@ $^

%.o: %.c
\t$(CC) {flags} $(CPPFLAGS) $(CFLAGS) -c $< -o $@
"""
_SETTINGS = '[tune]\nbuild = "make -B"\nrun = "./app 1"\nconfirm = "./app 2"\n'


def known(name: str) -> str:
    """An argparse type."""
    if name not in PROGRAMS:
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(PROGRAMS)}")
    return name


def _copy_workload(name: str, folder: Path) -> None:
    for path in WORKLOADS.glob("support.*"):
        shutil.copy(path, folder)
    for path in WORKLOADS.glob(f"{name}.*"):
        shutil.copy(path, folder / f"workload{path.suffix}")


def _candidates(recipe: Recipe, library: Path) -> list[Path]:
    found = sorted(path for pattern in recipe.sources.split() for path in library.glob(pattern))
    return [path for path in found if not any(map(path.match, recipe.exclude.split()))]


def _reached_files(recipe: Recipe, folder: Path) -> set[str]:
    """The library's sources and headers that survive a link. At -O0, so that no inlining hides a need."""
    sources = [*folder.glob("*.c"), *_candidates(recipe, folder / "lib")]
    stems = [str(path.relative_to(folder).with_suffix("")) for path in sources]
    compiler = [CLANG, *recipe.flags.split(), "-w", "-O0", "-ffunction-sections", "-fdata-sections", "-MMD", "-c"]
    for stem in stems:
        processes.check([*compiler, f"{stem}.c", "-o", f"{stem}.o"], TIMEOUT, cwd=folder)
    link = [CLANG, *(f"{stem}.o" for stem in stems), "-Wl,-M", *recipe.link.split()]
    layout = processes.check([*link, "-Wl,--gc-sections"], TIMEOUT, cwd=folder).decode()
    kept = re.findall(r"^ \.(?:text|data|rodata|bss)\S*\s+0x\w+\s+0x\w+ (\S+)\.o$", layout.split("memory map")[1], re.M)
    words = (word for stem in set(kept) & set(stems) for word in (folder / f"{stem}.d").read_text().split())
    needed = {os.path.normpath(word) for word in words if word.startswith("lib/") and not word.endswith(":")}
    objects = [f"{stem}.o" for stem in stems if stem in kept and stem.startswith("lib/")]
    (folder / "objects").write_text(" ".join(objects))
    return needed


def _library(name: str) -> Path:
    """A folder with lib/ and the list of its objects, found once for each recipe and workload."""
    recipe = RECIPES[name]
    calls = sorted(set(re.findall(r"(\w+)\(", (WORKLOADS / f"{name}.c").read_text())))
    cached = BUILD / "sources" / f"{name}-{files.digest(repr(recipe), *calls)[:12]}"
    if cached.exists():
        return cached
    cached.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cached.parent) as temporary:
        whole, trimmed = Path(temporary, "whole"), Path(temporary, "trimmed")
        library = debian.copy_source(name, whole / "lib")
        for path, text in recipe.generated.items():
            (library / path).write_text(text)
        if recipe.configure:
            processes.check(["sh", "-c", recipe.configure], TIMEOUT, cwd=library, env=os.environ | {"CC": CLANG})
        _copy_workload(name, whole)
        for path in (*_reached_files(recipe, whole), "objects"):
            (trimmed / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(whole / path, trimmed / path)
        try:
            trimmed.rename(cached)
        except OSError:
            if not cached.exists():  # a benchmark beside this one may have found the same files first
                raise
    return cached


def sources(name: str) -> list[Path]:
    """The library's, relative to a prepared project."""
    return [Path(each).with_suffix(".c") for each in (_library(name) / "objects").read_text().split()]


def prepare(name: str, folder: Path) -> Path:
    """Make `folder` a project in which `make -B` builds ./app, and return it."""
    recipe, library = RECIPES[name], _library(name)
    shutil.copytree(library / "lib", folder / "lib", dirs_exist_ok=True)
    _copy_workload(name, folder)
    objects = " \\\n  ".join((library / "objects").read_text().split())
    (folder / "Makefile").write_text(_MAKEFILE.format(objects=objects, flags=recipe.flags, link=recipe.link))
    (folder / "ccwrap.toml").write_text(_SETTINGS)
    return folder
