"""Run the benchmarks that docs/figures.md names, one at a time, and write what each prints into the page.

A block of the page starts with `<!-- run: COMMAND -->` and ends with `<!-- measured: HASH -->`. A command is a module
of this package with its arguments. Variables, or a program to run it under, come first and end with `--`. Of several
commands that `&&` joins, the last one's output is kept, and `| rows WORD ...` keeps only the rows of a table that start
with one of the words. The hash is of the product and the command, so a run that was stopped goes on where it was.
"""

from __future__ import annotations

import argparse
import itertools
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.sandbox import product_digest
from ccwrap import files, processes
from ccwrap.measure import machine

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "figures.md"
_BLOCK = re.compile(r"^<!-- run: (.+?) -->\n(?:(?!<!-- ).*\n)*<!-- measured: *(\w*) *-->$", re.MULTILINE)
_TIMEOUT = 4 * 3600


@dataclass(frozen=True)
class Block:
    section: str
    command: str
    measured: str
    text: str

    @property
    def steps(self) -> list[str]:
        return self.command.partition(" | rows ")[0].split(" && ")

    @property
    def rows(self) -> tuple[str, ...]:
        return tuple(f"| {word}" for word in shlex.split(self.command.partition(" | rows ")[2]))

    @property
    def digest(self) -> str:
        return files.digest(product_digest(), self.command)[:12]


def blocks(page: str) -> Iterator[Block]:
    for found in _BLOCK.finditer(page):
        titles = re.findall(r"^## (.+)", page[: found.start()], re.MULTILINE)
        yield Block("".join(titles[-1:]), found[1], found[2], found[0])


def argv_of(step: str) -> list[str]:
    words = shlex.split(step)
    before = words[: words.index("--") + 1] if "--" in words else []
    module, *arguments = words[len(before) :]
    return ["env", *before[:-1], sys.executable, "-m", f"benchmarks.{module}", *arguments]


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


def _measured(block: Block) -> str:
    printed = [processes.check(argv_of(step), _TIMEOUT, cwd=ROOT) for step in block.steps][-1]
    commands, cores = ", then ".join(f"`{step}`" for step in block.steps), len(os.sched_getaffinity(0))
    return (
        f"<!-- run: {block.command} -->\n\n{markdown(printed.decode(), block.rows)}\n\n"
        f"*From {commands}, on {cores} cores of {machine.this().cpu}.*\n<!-- measured: {block.digest} -->"
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", help="run only the blocks whose section or command holds one of these")
    parser.add_argument("--anew", action="store_true", help="also those that were measured on this very code")
    parser.add_argument("--list", action="store_true", help="say what would run")
    parser.add_argument("--page", type=Path, default=PAGE)
    options, failed = parser.parse_args(arguments), []
    words = [word.lower() for word in options.words or [""]]
    chosen = [
        b for b in blocks(options.page.read_text()) if any(w in f"{b.section} {b.command}".lower() for w in words)
    ]
    if not chosen:
        parser.error(f"no block of {options.page} matches")
    for block in (each for each in chosen if options.anew or each.measured != each.digest):
        print(f"{time.strftime('%H:%M')} {block.section}: {block.command}", flush=True)
        try:
            text = block.text if options.list else _measured(block)
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            print(error, file=sys.stderr)
            failed.append(block.command)
        else:
            files.publish(str(options.page), options.page.read_text().replace(block.text, text).encode())
    if failed:
        raise SystemExit(f"these failed, and keep their last figures: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
