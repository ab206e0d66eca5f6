"""The blocks of the figures page: what each says to run, and how a benchmark's output is written into it.

A block starts with `<!-- run: COMMAND -->` and ends with `<!-- measured: HASH -->`. With `count` for `run`, it reports
no time, and may run beside others. A command is a module of this package or of tests/fuzz, with its arguments.
Variables, or a program to run it under, come first and end with `--`. `&&` joins commands that run in turn, and `&`
those that run at once, each on a core of its own. The last one's output is kept, and `| rows WORD ...` keeps only the
rows of a table that start with one of the words. The hash is of the product and the command. With `peer` for `run`,
ccwrap has no part in what is timed, so the hash is of the command alone.
"""

from __future__ import annotations

import itertools
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.digests import product_digest
from ccwrap.core import files

_BLOCK = re.compile(r"^<!-- (run|count|peer): (.+?) -->\n(?:(?!<!-- ).*\n)*<!-- measured: *(\w*) *-->$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    section: str
    kind: str
    command: str
    measured: str
    text: str

    @property
    def is_timed(self) -> bool:
        return self.kind != "count"

    @property
    def stages(self) -> list[list[str]]:
        return [stage.split(" & ") for stage in self.command.partition(" | rows ")[0].split(" && ")]

    @property
    def digest(self) -> str:
        return files.digest("" if self.kind == "peer" else product_digest(self.command), self.command)[:12]

    def filled(self, printed: str, where: str) -> str:
        rows = [f"| {word}" for word in shlex.split(self.command.partition(" | rows ")[2])]
        commands = ", then ".join(" beside ".join(f"`{step}`" for step in stage) for stage in self.stages)
        first = self.text.partition("\n")[0]
        return f"{first}\n\n{markdown(printed, rows)}\n\n*From {commands}, {where}.*\n<!-- measured: {self.digest} -->"


def blocks(page: str) -> Iterator[Block]:
    for found in _BLOCK.finditer(page):
        titles = re.findall(r"^## (.+)", page[: found.start()], re.MULTILINE)
        yield Block("".join(titles[-1:]), found[1], found[2], found[3], found[0])


def argv_of(step: str) -> list[str]:
    words = shlex.split(step)
    before = words[: words.index("--") + 1] if "--" in words else []
    module, *arguments = words[len(before) :]
    package = "tests" if module.partition(".")[0] == "fuzz" else "benchmarks"
    return ["env", *before[:-1], sys.executable, "-m", f"{package}.{module}", *arguments]


def markdown(printed: str, rows: Sequence[str] = ()) -> str:
    """Tables stay, unless no row does, and the other lines become a list."""
    parts = []
    for is_table, group in itertools.groupby(printed.splitlines(), lambda line: line.startswith("|")):
        lines = [line.strip() for line in group if line.strip()]
        if is_table:
            body = [line for line in lines[2:] if line.startswith(tuple(rows) or "")]
            lines = lines[:2] + body if body else []
        parts.append("\n".join(lines if is_table else [f"- {line}" for line in lines]))
    return re.sub(r"(?<=\d)x\b", "×", "\n\n".join(filter(None, parts)))
