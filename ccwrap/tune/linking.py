"""Redo a recorded link with some objects replaced, and with its code shifted about."""

from __future__ import annotations

import os
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from ccwrap.core import files, processes
from ccwrap.core.toolchain import Toolchain
from ccwrap.tune import relinking

_TIMEOUT = 1800
_PADDINGS = (16, 96, 176, 256, 592, 1120, 1712, 2752)  # bytes; each quarter of a cache line twice


def _members(path: Path) -> Iterator[bytes]:
    """An archive's members, or else the file itself."""
    data = path.read_bytes()
    if not data.startswith((b"!<arch>\n", b"!<thin>\n")):
        yield data
        return
    position, long_names = 8, b""
    while position + 60 <= len(data):
        name, size = data[position : position + 16].strip(), int(data[position + 48 : position + 58])
        position += 60
        is_table = name in (b"/", b"//", b"/SYM64/")
        if data.startswith(b"!<thin>") and not is_table:
            name = long_names[int(name[1:].split()[0]) :].partition(b"\n")[0] if name.startswith(b"/") else name
            member = path.parent / name.removesuffix(b"/").decode(errors="surrogateescape")
            yield member.read_bytes() if member.is_file() else b""
            continue
        if name == b"//":
            long_names = data[position : position + size]
        elif not is_table:
            yield data[position : position + size]
        position += size + size % 2


@dataclass(eq=False)
class Link:
    cwd: str
    argv: list[str]
    inputs: dict[int, Path]  # the project's own objects and archives, by their place in argv
    product: Path  # a copy of what it made
    modules: Sequence[str] = ()  # under LTO, the objects that stand in for its modules
    plugin: str = ""
    orders: relinking.Orders = field(default_factory=dict)  # and what the plugin does to them
    plans: relinking.Plans = field(default_factory=dict)

    @property
    def output(self) -> Path:
        return Path(self.cwd, self.argv[self.argv.index("-o") + 1]).resolve()

    @cached_property
    def contents(self) -> dict[int, list[str]]:
        """The hashes of the objects in each input."""
        return {index: list(map(files.digest, _members(path))) for index, path in self.inputs.items()}

    @property
    def objects(self) -> list[str]:
        return [*(digest for digests in self.contents.values() for digest in digests), *self.modules]


class Linker:
    def __init__(self, toolchain: Toolchain, folder: Path, can_shift: bool = True) -> None:
        """The padding that shifts code is made for this machine."""
        self.toolchain, self.folder, self.can_shift = toolchain, folder, can_shift
        self.plans: dict[Path, relinking.Plans] = {}  # what the linker must do to a module for each stand-in

        @cache
        def padding(size: int) -> str:
            path = str(folder / f"padding-{size}.o")
            text = f'.section .text.ccwrap,"axR"\n.p2align 4\n.skip {size}\n.section .note.GNU-stack,"",%progbits\n'
            processes.check([toolchain.clang, "-c", "-xassembler", "-", "-o", path], 60, text.encode())
            return path

        self._padding = padding

    def stored(self, content: bytes) -> Path:
        """An object, named by its hash."""
        (path := self.folder / f"{files.digest(content)}.o").write_bytes(content)
        return path

    def _extracted(self, link: Link, index: int) -> list[Path]:
        paths = [self.folder / f"{digest}.o" for digest in link.contents[index]]
        if not all(path.exists() for path in paths):
            for path, content in zip(paths, _members(link.inputs[index]), strict=True):
                path.write_bytes(content)
        return paths

    def _rebased_input(self, link: Link, index: int, replaced: Mapping[str, Path]) -> Path:
        digests, given = link.contents[index], link.inputs[index]
        if digests == [given.stem]:
            return self.stored(replaced[given.stem].read_bytes()) if given.stem in replaced else given
        with given.open("rb") as file:
            if replaced.keys().isdisjoint(digests) and file.read(7) != b"!<thin>":
                return given
        members = [
            replaced.get(digest, path) for digest, path in zip(digests, self._extracted(link, index), strict=True)
        ]
        if not (archive := self.folder / f"{files.digest(*map(str, members))}.a").exists():
            script = "".join(f'"{os.path.relpath(member, self.folder)}"\n' for member in members)
            (listed := archive.with_suffix(".members")).write_text(script)
            processes.check(
                [self.toolchain.tool("llvm-ar"), "qcs", archive.name, f"@{listed.name}"], _TIMEOUT, cwd=self.folder
            )
        return archive

    def _plans(self, link: Link, replaced: Mapping[str, Path]) -> relinking.Plans:
        own = (self.plans.get(replaced[digest], {}) for digest in link.modules if digest in replaced)
        return {key: plan for plans in (link.plans, *own) for key, plan in plans.items()}

    def rebased(self, link: Link, replaced: Mapping[str, Path], orders: relinking.Orders | None = None) -> Link:
        """The link of another build, which has these objects. None of its archives is thin."""
        return replace(
            link,
            inputs={index: self._rebased_input(link, index, replaced) for index in link.inputs},
            modules=[replaced[digest].stem if digest in replaced else digest for digest in link.modules],
            orders=orders if orders and link.modules else link.orders,
            plans=self._plans(link, replaced),
        )

    def link(self, link: Link, replaced: Mapping[str, Path], layout: int | None, output: Path, *added: Path) -> None:
        """`replaced` is by the hash of the original object. Without a layout, nothing is shifted.

        An archive is never rewritten. A replacement goes before it, so the linker has no use for the
        member. The order of the inputs is kept, since it decides the order of static constructors.
        """
        if len(link.argv) == 2:  # only its product was recorded
            files.publish(str(output), link.product.read_bytes(), 0o755)
            return
        draw, layout = random.Random(layout), layout if self.can_shift else None
        argv: list[str] = []
        whole = False
        placed: set[str] = set()  # an archive may be named twice
        for index, word in enumerate(link.argv):
            whole = {"--whole-archive": True, "--no-whole-archive": False}.get(word, whole)
            if index not in link.inputs:
                argv.append(str(output) if index and link.argv[index - 1] == "-o" else word)
                continue
            digests, given = link.contents[index], link.inputs[index]
            ours = [digest for digest in digests if digest in replaced]
            if ours and (whole or digests == [given.stem]):
                originals = self._extracted(link, index)
                paths = [replaced.get(digest, path) for digest, path in zip(digests, originals, strict=True)]
            else:
                paths = [*(replaced[digest] for digest in ours if digest not in placed), given]
            placed.update(ours)
            for path in [*added, *paths]:
                argv += [str(path)] if layout is None else [self._padding(draw.choice(_PADDINGS)), str(path)]
            added = ()
        if (plans := self._plans(link, replaced)) or link.orders:
            relinking.link(argv, link.plugin, plans, link.orders, link.cwd, _TIMEOUT)
        else:
            processes.check(argv, _TIMEOUT, cwd=link.cwd)

    def link_all(
        self, links: Mapping[str, Link], replaced: Mapping[str, Mapping[str, Path]], layout: int | None, name: str
    ) -> dict[str, Path]:
        """Each binary that `replaced` has objects for. The results replace the last ones of this name."""
        linked = {binary: self.folder / f"{name}-{index}" for index, binary in enumerate(replaced)}
        for binary, output in linked.items():
            output.unlink(missing_ok=True)  # the tree may hold a hard link to it
            self.link(links[binary], replaced[binary], layout, output)
        return linked
