"""Run the benchmarks that docs/figures.md names, and write what each prints into the page.

Those that time something run first, one at a time. What was measured on this very code is skipped, so a run that was
stopped goes on where it was. At the end, the README's chart is drawn from the page.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import math
import os
import sys
import tempfile
import time
from collections.abc import Generator, Sequence
from pathlib import Path

from benchmarks import chart
from benchmarks.page import Block, argv_of, blocks
from ccwrap.core import files, processes
from ccwrap.measure import machine

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "figures.md"
_TIMEOUT = 4 * 3600
_CORES = sorted(os.sched_getaffinity(0))


def _stage(steps: Sequence[str]) -> Generator[None, None, str]:
    """Yields until all have ended or one has failed, and returns what the last one printed."""
    deadline, children = time.monotonic() + _TIMEOUT, []
    with contextlib.ExitStack() as stack:
        for step, core in zip(steps, itertools.cycle(_CORES)):
            out, err = (stack.enter_context(tempfile.NamedTemporaryFile(prefix="ccwrap-figures-")) for _ in range(2))
            argv = ["taskset", "-c", str(core)] * (len(steps) > 1) + argv_of(step)
            child = stack.enter_context(processes.started(argv, cwd=ROOT, stdout=out, stderr=err))
            children.append((step, child, Path(err.name)))
        while True:
            statuses = [child.poll() for _, child, _ in children]
            for (step, _, log), status in zip(children, statuses, strict=True):
                if status:
                    raise RuntimeError(f"{step} ended with status {status}:\n{log.read_text()[-3000:]}")
            if None not in statuses:
                return Path(out.name).read_text()
            if time.monotonic() > deadline:
                raise RuntimeError(f"{' & '.join(steps)} took over {_TIMEOUT} s")
            yield


def _measuring(block: Block, page: Path) -> Generator[None, None, None]:
    print(f"{time.strftime('%H:%M')} {block.section}: {block.command}", flush=True)
    start = time.monotonic()
    for steps in block.stages:
        printed = yield from _stage(steps)
    cores = f"{len(_CORES)} cores" if len(_CORES) > 1 else "one core"
    where = f"in {math.ceil((time.monotonic() - start) / 60)} min on {cores} of {machine.this().cpu}"
    files.publish(str(page), page.read_text().replace(block.text, block.filled(printed, where)).encode())


def _measure(waiting: list[Block], page: Path, at_once: int) -> list[str]:
    """Returns the commands that failed."""
    failed, running = [], dict[Block, Generator[None, None, None]]()
    with contextlib.ExitStack() as stack:
        while waiting or running:
            if waiting and len(running) < at_once:
                block = waiting.pop(0)
                running[block] = stack.enter_context(contextlib.closing(_measuring(block, page)))
            time.sleep(0.5)
            for block, work in list(running.items()):
                try:
                    next(work)
                except (StopIteration, RuntimeError) as ending:
                    del running[block]
                    if isinstance(ending, RuntimeError):
                        print(ending, file=sys.stderr, flush=True)
                        failed.append(block.command)
    return failed


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", help="run only the blocks whose section or command holds one of these")
    parser.add_argument("--anew", action="store_true", help="also those that were measured on this very code")
    parser.add_argument("--list", action="store_true", help="say what would run")
    parser.add_argument("--page", type=Path, default=PAGE)
    options = parser.parse_args(arguments)
    words = [word.lower() for word in options.words or [""]]
    chosen = [
        b for b in blocks(options.page.read_text()) if any(w in f"{b.section}: {b.command}".lower() for w in words)
    ]
    if not chosen:
        parser.error(f"no block of {options.page} matches")
    due = [block for block in chosen if options.anew or block.measured != block.digest]
    if options.list:
        print(*(f"{block.section}: {block.command}\n" for block in due), sep="", end="")
        return
    failed = _measure([block for block in due if block.is_timed], options.page, 1)
    failed += _measure([block for block in due if not block.is_timed], options.page, len(_CORES))
    chart.draw(options.page)
    if failed:
        raise SystemExit(f"these failed, and keep their last figures: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
