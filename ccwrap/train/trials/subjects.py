"""Files of the corpus for size, each with the one machine, clang and flags that it is measured for."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from ccwrap.core.errors import Fallback
from ccwrap.core.plugin import Plugin
from ccwrap.size import standalone
from ccwrap.size.bench import Bench
from ccwrap.train.compiled import clang_of
from ccwrap.train.sizes import corpus
from ccwrap.train.sizes.machines import FAMILY_OF, MACHINES

PACKAGES = """chipmunk cjson cmark jansson libarchive libjpeg-turbo libxml2 libyaml lwip mbedtls mujs nghttp2 tinyxml2
wavpack""".split()
HELD_OUT = ("cmark", "lwip", "mujs", "wavpack")  # from mining too
_FIRMWARE = ("-fomit-frame-pointer", "-fno-asynchronous-unwind-tables", "-ffunction-sections", "-fdata-sections")
_TIMEOUT = 120
Found = TypeVar("Found")


class Subject(NamedTuple):
    package: str
    file: str
    machine: str
    llvm: int
    flags: str


def subjects(family: str) -> list[tuple[Subject, corpus.Source]]:
    """In a fixed order, of which any part is a fair sample."""
    found = []
    for source in corpus.sources(PACKAGES):
        draw = random.Random(f"{family} {source.package} {source.file}")
        machine = draw.choice([name for name in (*MACHINES, *["cortex-m4"] * 4) if FAMILY_OF[name] == family])
        flags = [
            "-Oz" if draw.random() < 0.88 else "-Os",
            *_FIRMWARE * (draw.random() < (0.3 if family == "x86" else 0.8)),
        ]
        subject = Subject(source.package, source.file, machine, 19 if draw.random() < 0.7 else 22, " ".join(flags))
        found.append((draw.random(), subject, source))
    return [(subject, source) for _, subject, source in sorted(found, key=lambda row: row[0])]


def measured(
    wanted: Iterable[tuple[Subject, corpus.Source]], measure: Callable[[Subject, Bench], Found]
) -> Iterator[Found]:
    """For those that compile for their machine."""
    for subject, source in wanted:
        clang = clang_of(subject.llvm, corpus.WORK)
        flags = [*subject.flags.split(), *source.flags, *MACHINES[subject.machine], "-fno-crash-diagnostics"]
        argv = [clang.clang, *flags, "-c", str(source.path), "-o", "/dev/null"]
        try:
            with standalone.held(argv, Plugin(clang).path(), _TIMEOUT, makes_code=False) as bench:
                bench.survey()
                found = measure(subject, bench)
        except Fallback as error:
            print(f"left out: {subject}: {error}", file=sys.stderr, flush=True)
        else:
            yield found
