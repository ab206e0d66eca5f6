"""Find clang and its opt. What a probe learns is remembered until one of their files changes."""

from __future__ import annotations

import os

from ccwrap.core import files, memo
from ccwrap.core.errors import UserError

SUPPORTED = (19, 20, 21, 22)
_PROBE = os.path.join(os.path.dirname(__file__), "probe.py")
LAUNCHER_MARK = b"ccwrap launcher"  # in a note of toolchain/launcher/launcher.c


class Toolchain:
    """One clang. `opt` is empty when none of its version was found."""

    def __init__(self, clang: str, facts: list[str], cache_dir: str) -> None:
        self.clang, self.cache_dir, self._facts = clang, cache_dir, facts
        self.banner, self.opt = facts[:2]
        self.version = self.banner.partition("clang version ")[2].split()[0]
        self.major = int(self.version.split(".")[0])
        self.has_polly = facts[2] == "polly"
        self.configured = facts[3].splitlines()  # the options of the configuration files that it may read unasked

    @property
    def identity(self) -> str:
        """By the contents of its programs and libraries, so that it outlasts a new installation."""
        return files.digest(self.banner, memo.contents(self.cache_dir, self._facts[4::2]))

    def tool(self, name: str) -> str:
        """The path of another of LLVM's tools, which comes with opt."""
        return os.path.join(os.path.dirname(os.path.realpath(self.opt)), name)

    @property
    def architecture(self) -> str:
        """Of its default target. This asks clang."""
        from ccwrap.core import processes

        return processes.check([self.clang, "-dumpmachine"], 60).decode().partition("-")[0]


def how_to_install() -> str:
    from ccwrap.core import remedies

    command = remedies.install("clang", "opt", "headers")
    return f"install clang {SUPPORTED[0]} to {SUPPORTED[-1]} with its LLVM tools ({command})"


def is_ccwrap(path: str) -> bool:
    """Whether this is a launcher or shim of any copy of ccwrap, under whatever name."""
    try:
        with open(path, "rb") as file:
            head = file.read(4096)
    except OSError:
        return False
    if head.startswith(b"\x7fELF"):
        return LAUNCHER_MARK in head
    return head.startswith(b"#!") and any(
        word.strip(b"\"'").rpartition(b"/")[2] in (b"ccwrap", b"ccwrap++") for word in head[:512].split()
    )


def is_ccache(path: str) -> bool:
    return os.path.basename(os.path.realpath(path) if os.path.islink(path) else path) == "ccache"


def which(name: str, through_ccache: bool = False) -> str | None:
    """The first program of this name that is not ccwrap itself, nor ccache unless that is allowed."""
    search = os.environ.get("PATH", os.defpath).split(":")  # os.get_exec_path would import warnings
    folders = [""] if "/" in name else [folder or "." for folder in search]
    for folder in folders:
        path = os.path.join(folder, name)
        usable = os.access(path, os.X_OK) and os.path.isfile(path) and not is_ccwrap(path)
        if usable and (through_ccache or not is_ccache(path)):
            return path
    return None


def find(name: str, cxx: bool, cache_dir: str, opt: str = "") -> Toolchain:
    """The compiler called `name`, or with no name the first supported clang, or failing that any."""
    base = "clang++" if cxx else "clang"
    others = (major for major in range(30, 10, -1) if major not in SUPPORTED)
    names = [name] if name else [base, *(f"{base}-{major}" for major in (*SUPPORTED, *others))]
    tried, unsupported = [], None
    for index, candidate in enumerate(names):
        # A link in ccache's own folder stands for the next program of that name.
        path = which(candidate) or (which(os.path.basename(candidate)) if is_ccache(candidate) else None)
        facts = facts_of(path, cache_dir, opt) if path else None
        if path and facts:
            toolchain = Toolchain(path, facts, cache_dir)
            if toolchain.major in SUPPORTED:
                return toolchain
            unsupported = unsupported or toolchain
        elif path:
            tried.append(f"{path} (not clang)")
        elif index <= len(SUPPORTED):
            tried.append(f"{candidate} (not found)")
    if unsupported:
        return unsupported
    variable = "CCWRAP_CXX" if cxx else "CCWRAP_CC"
    other = next(filter(None, (which(f"{base}-{major}") for major in SUPPORTED)), None) if name else None
    fix = f"{other} would do" if other else how_to_install()
    where = f"in {variable}, right after ccwrap, or as the compiler of a build that has ccwrap as its launcher"
    raise UserError(f"no clang found; tried {', '.join(tried)}; {fix}; name it {where}")


def facts_of(clang: str, cache_dir: str, opt: str) -> list[str] | None:
    """Banner, opt, Polly, configured options, then each file that they depend on with its signature."""
    key = files.digest(os.path.abspath(clang), os.path.realpath(clang), opt, files.signature(_PROBE))
    path = os.path.join(memo.folder(cache_dir), f"toolchain-{key}")
    try:
        checksum, *facts = os.fsdecode(files.read(path) if cache_dir else b"").split("\0")
        if checksum == files.digest(*facts) and facts[5::2] == [files.signature(p) for p in facts[4::2]]:
            return facts
    except OSError:
        pass
    from ccwrap.core.probe import probe

    probed = probe(clang, opt, which)
    if probed and cache_dir:
        memo.store(path, os.fsencode("\0".join([files.digest(*probed), *probed])))
    return probed
