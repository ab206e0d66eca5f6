"""Link objects in a shuffled order with padding between them, so that no one lucky layout decides a timing."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

from benchmarks.libraries import programs
from ccwrap.core import processes

# An odd number of 16-byte steps apart, so they reach every such offset in a cache line.
_SIZES = range(16, 4096, 16 * 9)
# The linker groups PGO's hot and cold code apart from the rest.
_SECTIONS = ".text.padding", ".text.hot.padding", ".text.unlikely.padding"


def paddings() -> list[Path]:
    folder = programs.BUILD / "padding"
    folder.mkdir(parents=True, exist_ok=True)
    paths = {size: folder / f"{size}.o" for size in _SIZES}
    for size, path in paths.items():
        if not path.exists():
            # R keeps a section through --gc-sections.
            text = "".join(f'.section {name},"axR",%progbits\n.p2align 4\n.skip {size}\n' for name in _SECTIONS)
            text += '.section .note.GNU-stack,"",%progbits\n'
            assemble = [programs.CLANG, "-c", "-xassembler", "-", "-o", str(path)]
            processes.check(assemble, programs.TIMEOUT, text.encode())
    return list(paths.values())


def link(objects: Sequence[Path], flags: Sequence[str], seed: str, output: Path) -> Path:
    draw, padding = random.Random(seed), paddings()
    inputs = [str(path) for unit in draw.sample(objects, len(objects)) for path in (draw.choice(padding), unit)]
    processes.check([programs.CLANG, *inputs, *flags, "-o", str(output)], programs.TIMEOUT)
    return output
