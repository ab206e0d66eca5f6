"""A benchmark kernel, with the launches that its first lines give."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ccwrap.opencl import coarsening
from ccwrap.opencl.coarsening import Coarsened
from ccwrap.opencl.host import Host, Launch
from ccwrap.opencl.rule import Coarsening, Refusal
from ccwrap.opencl.syntax import Program
from tests.support.opencl import queue

SOURCES = sorted(Path(__file__).with_name("kernels").glob("*.cl"))


def launch_of(text: str, size: str) -> Launch:
    """From a line such as `// small: global=64,64 local=16,16 elements=4096 indices=64 n=64 alpha=0.5`."""
    (line,) = re.findall(rf"^// {size}: (.*)", text, re.M)
    given = dict(word.split("=") for word in line.split())
    whole, local, offset = (
        tuple(map(int, filter(None, given.pop(k, "").split(",")))) for k in ("global", "local", "offset")
    )
    elements, indices = int(given.pop("elements")), int(given.pop("indices", 100))
    return Launch(whole, local or None, elements, indices, {k: float(v) for k, v in given.items()}, offset or None)


def variants(program: Program, name: str, launch: Launch, choices: Sequence[Coarsening]) -> Iterator[Coarsened]:
    for choice in choices:
        with contextlib.suppress(Refusal):
            if (found := coarsening.coarsen(program, name, choice)).rule.launch(launch.whole, launch.local):
                yield found


if __name__ == "__main__":
    for path in map(Path, sys.argv[2:]):
        host = Host(queue(), path.read_bytes(), path.stem, launch_of(path.read_text(), sys.argv[1]))
        is_repeatable = host.outputs(host.original) == host.outputs(host.original)
        print(f"{path.stem}: {1000 * host.seconds(host.original):.2f} ms{'' if is_repeatable else ', not repeatable'}")
