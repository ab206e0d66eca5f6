"""Run the user's build once, in the copy, and read what it compiled and linked."""

from __future__ import annotations

import contextlib
import copy
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ccwrap.core import config, files, targets, toolchain
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.job import Job
from ccwrap.core.toolchain import Toolchain
from ccwrap.driver import builds, recording
from ccwrap.driver.context import Context
from ccwrap.driver.wrapper import RECORD_VARIABLE
from ccwrap.measure.execution import execute
from ccwrap.predict.request import Request
from ccwrap.program.module import Module, decode
from ccwrap.tune.linking import Link
from ccwrap.tune.tree import Tree

_NOT_INHERITED = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")
_BODY = re.compile(rb"\ndefine .*?\n}\n", re.S)


@dataclass(eq=False)
class Compile:
    source: str  # relative to the tree; empty for one far outside it
    file_name: str
    toolchain: Toolchain
    job: Job
    for_size: bool
    other_lock: str  # a lock file, not the tree's own, that governs it
    ir: Path
    object: Path  # named by its hash
    folder: str = "."  # that it ran in
    front: Path = Path()  # its IR from the front end
    bitcode: Path = Path()
    is_linked: bool = False  # a module of an LTO link, whose object only stands in for the linker's
    keys: frozenset[str] = frozenset()  # under which a profile would hold its functions

    @property
    def path(self) -> str:
        return self.job.source and os.path.join(self.folder, self.job.source)

    def request(self, settings: Settings) -> Request:
        return Context(settings, self.toolchain, self.for_size, self.job.options).request(self.path, self.is_linked)

    def read(self) -> Module:
        return Module(decode(self.ir.read_bytes()), self.bitcode.read_bytes())

    @cached_property
    def module(self) -> Module:
        return self.read()

    @cached_property
    def names(self) -> frozenset[str]:
        """Of the functions that it defines. The IR is not kept, as a large build's would fill the memory."""
        return frozenset(self.read().functions)


class Build:
    def __init__(
        self,
        tree: Tree,
        command: str,
        records: Path,
        settings: Settings,
        scripts: Path,
        given: Mapping[str, str],
        variable: str = RECORD_VARIABLE,
    ) -> None:
        """`scripts` is the folder that holds the ccwrap command. `variable` says what is recorded."""
        self.tree, self.records = tree, records
        self.environment = {
            name: value if name.startswith("CCWRAP_") else tree.relocated(value)
            for name, value in given.items()
            if name not in _NOT_INHERITED
        }
        records.mkdir()
        if not tree.is_remote:
            (records / recording.PROTECTED).write_bytes(os.fsencode(tree.original))
        self._run(command, builds.variables(scripts, settings.dir) | {variable: str(records)})
        toolchains: dict[str, Toolchain] = {}
        self.compiles: dict[str, Compile] = {}  # by the hash of the object
        for record in sorted(self.read("compile"), key=lambda record: record["source"]):
            if (clang := record["clang"]) not in toolchains:
                toolchains[clang] = toolchain.find(clang, False, settings.dir, settings.opt)
            source, lock = Path(record["source"]), record["lock"]
            self.compiles[record["object"]] = Compile(
                self.relative(source) or self._beside(source),
                source.name,
                toolchains[clang],
                Job(record["argv"]),
                record["for_size"],
                "" if lock in ("", str(tree.root / config.LOCK_NAME)) else os.path.relpath(lock, tree.root),
                records / record["ir"],
                records / record["object"],
                record["folder"],
                records / record["front"],
                records / record["bitcode"],
                record["is_linked"],
                frozenset(record["keys"].split()),
            )
        self.bypassed = Counter(record["reason"] for record in self.read("bypass"))

    def _run(self, command: str, added: Mapping[str, str]) -> None:
        done = execute(self.tree.relocated(command), self.tree.root, {**self.environment, **added}, builds.TIMEOUT)
        if done.status != 0:
            raise UserError(f"the build `{command}`, run in a copy of the tree, {done.ending}\n{done.tail}".rstrip())

    def changed(self, compiles: Collection[Compile], binaries: Mapping[str, Link]) -> Build:
        """Another build of the same tree."""
        other = copy.copy(self)
        vars(other).pop("identity", None)
        other.compiles, other.binaries = {each.object.name: each for each in compiles}, dict(binaries)
        return other

    def touch_sources(self, root: Path, sources: Collection[str] | None = None) -> None:
        """In the user's tree, so that any build tool compiles them again: these, or else all. One may be unknown."""
        every = {each.source for each in self.compiles.values()}
        every |= {self.relative(Path(record["source"])) for record in self.read("bitcode")}
        for source in every if sources is None or "" in sources else sources:
            with contextlib.suppress(OSError):  # it is generated, or read-only
                if source and not source.startswith("../"):
                    os.utime(root / source)

    @property
    def is_cross(self) -> bool:
        """Whether it makes programs for another kind of processor than this one."""
        jobs = (each.job.options for binary in self.binaries for each in self.linked_into(binary))
        here = (os.uname().machine, *targets.of(os.uname().machine).also_runs)
        return any(not options[options.index("-triple") + 1].startswith(here) for options in jobs)

    @property
    def toolchain(self) -> Toolchain:
        """One of those that it used, for the steps that any will do for."""
        return next(iter(self.compiles.values())).toolchain

    def read(self, kind: str) -> list[dict[str, Any]]:
        paths = sorted(self.records.glob(f"*.{kind}"), key=lambda path: path.stat().st_mtime_ns)
        return [json.loads(path.read_bytes()) for path in paths]

    def relative(self, path: Path) -> str:
        return str(path.relative_to(self.tree.root)) if path.is_relative_to(self.tree.root) else ""

    def _beside(self, path: Path) -> str:
        """A source in a folder next to the user's tree, which the copy reaches through a link."""
        original = self.tree.original
        near = path.is_relative_to(original.parent) and original.parent not in (Path("/"), Path(tempfile.gettempdir()))
        return os.path.relpath(path, original) if near else ""

    def require_compiles(self) -> None:
        if self.bypassed and not self.compiles:
            reasons = ", ".join(reason for reason, _ in self.bypassed.most_common(3))
            advice = "; it needs -O2, -O3, -Os or -Oz" if "opt-level" in reasons else ""
            advice = advice or ("; see `ccwrap doctor`" if "no-plugin" in reasons else "")
            raise UserError(f"ccwrap can plan none of the build's compiles ({reasons}){advice}")
        if not self.compiles:
            raise UserError(builds.NOTHING_COMPILED)

    def require_binaries(self) -> None:
        if not self.binaries:
            raise UserError("the build linked no program in its tree through ccwrap; it must link with $CC or $CXX")

    @cached_property
    def binaries(self) -> dict[str, Link]:
        """Each file in the tree that a link made or that is a copy of one, by its path from the root."""
        links = [
            Link(
                r["cwd"],
                r["argv"],
                {int(i): Path(p) for i, p in r["inputs"].items()},
                self.records / r["product"],
                r["modules"],
                r["plugin"],
            )
            for r in self.read("link")
            if "-r" not in r["argv"] and os.path.isdir(r["cwd"])
        ]
        # By path as well as by content, since the build may have stripped it.
        found = {self.relative(link.output): link for link in links if link.output.is_file()}
        products = {link.product.name: link for link in links}
        sizes = {link.product.stat().st_size for link in links}
        for path in self.tree.files():
            if path.stat().st_size in sizes and (link := products.get(files.digest(path.read_bytes()))):
                found[self.relative(path)] = link
        return {path: link for path, link in found.items() if path}

    def linked_into(self, binary: str) -> list[Compile]:
        return [self.compiles[digest] for digest in self.binaries[binary].objects if digest in self.compiles]

    @cached_property
    def identity(self) -> str:
        """Changes with the code and the flags, but not with data such as __TIME__."""
        parts = []
        for each in self.compiles.values():
            flags = [word for word in each.job.key_arguments() if "/" not in word]
            parts.append(
                files.digest(each.source, each.toolchain.version, *flags, *_BODY.findall(each.ir.read_bytes()))
            )
        return files.digest(*sorted(parts))
