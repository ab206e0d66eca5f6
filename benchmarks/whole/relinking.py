"""Redo a build's final link with its objects shuffled and padded, so that no one lucky layout decides a timing."""

from __future__ import annotations

import os
import random
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.libraries import layouts
from benchmarks.whole.builds import Build
from benchmarks.whole.recording import Command
from ccwrap.core import processes

_TIMEOUT = 120
_MEMBER = re.compile(r"^\((.+)\)(.+)$", re.M)


def _link(link: Command, output: Path, *flags: str) -> str:
    argv = list(link.argv)
    argv[argv.index("-o") + 1] = str(output)
    return os.fsdecode(processes.check([*argv, *flags], _TIMEOUT, cwd=link.cwd))


def _extract(archive: Path, members: list[str], folder: Path) -> list[Path]:
    """Members may share a name, which is all that the linker's trace gives."""
    held = Counter(os.fsdecode(processes.check(["ar", "t", str(archive)], _TIMEOUT)).splitlines())
    folder.mkdir()
    paths = []
    for name, count in Counter(members).items():
        if count != held[name]:
            raise RuntimeError(f"cannot tell which of the members called {name} the link takes from {archive}")
        for instance in range(1, count + 1):
            processes.check(["ar", "xN", str(instance), str(archive), name], _TIMEOUT, cwd=folder)
            paths.append((folder / name).rename(folder / f"{instance}-{name}"))
    return paths


@dataclass(frozen=True)
class Link:
    """The recorded command, split where the program's own objects were. Its archives stay, with nothing to add."""

    cwd: Path
    before: tuple[str, ...]
    objects: tuple[Path, ...]
    after: tuple[str, ...]

    @classmethod
    def of(cls, build: Build, product: Path, folder: Path) -> Link:
        """The members that it takes from the program's archives are unpacked into `folder`."""
        link = build.recorder.link_of(product)

        def is_own(word: str) -> bool:
            return (link.cwd / word).resolve().is_relative_to(build.folder)

        own = [word for word in link.argv if word.endswith(".o") and is_own(word)]
        objects = [link.cwd / word for word in own]
        folder.mkdir(parents=True)
        taken = _MEMBER.findall(_link(link, folder / "traced", "--trace", "--trace"))
        for number, archive in enumerate(dict.fromkeys(archive for archive, _ in taken if is_own(archive))):
            members = [member for holder, member in taken if holder == archive]
            objects += _extract(link.cwd / archive, members, folder / str(number))
        first = link.argv.index(own[0])
        return cls(link.cwd, link.argv[:first], tuple(objects), tuple(w for w in link.argv[first:] if w not in own))

    def redo(self, layout: int, output: Path) -> None:
        """Any four layouts in a row put a lone object at each offset in a cache line, on which its speed may depend."""
        draw, paddings = random.Random(f"{output.name} {layout}"), layouts.paddings()
        shuffled = draw.sample(self.objects, len(self.objects))
        gaps = [draw.choice(paddings[layout % 4 :: 4]), *draw.choices(paddings, k=len(shuffled) - 1)]
        inputs = (str(path) for pair in zip(gaps, shuffled, strict=True) for path in pair)
        _link(Command(self.cwd, (*self.before, *inputs, *self.after)), output)
