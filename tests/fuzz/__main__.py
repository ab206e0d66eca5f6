"""Build files of random kernels under every kind of plan. No result may differ from plain clang's, and nothing fail."""

from __future__ import annotations

import argparse
import itertools
import math
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.fuzz import campaign, forcing, reduction
from tests.fuzz.campaign import Tally
from tests.fuzz.idioms import BODIES, MIXED
from tests.fuzz.trial import Setting
from tests.support import printing

_APART = 1200  # seeds between one clang's first and the next one's, so that they get different kernels
# The parts of `--all`: each one's share of the planned kernels, and its options. Nests alone draw some kinds too seldom.
_PARTS = [
    (0.05, {"size": True}),
    (0.06, {"idioms": ["search"], "rounds": 3}),
    (0.08, {"idioms": ["extremes"], "rounds": 3}),
    (0.11, {"idioms": ["records"], "rounds": 3}),
    (0.055, {"idioms": ["conversions"], "rounds": 3}),
    (0.645, {}),
]


def _until_done(clang: str, options: argparse.Namespace) -> Tally:
    first = options.first + _APART * options.clang.index(clang)
    idioms = MIXED if options.idioms == [] else options.idioms or ()
    kinds = [*dict.fromkeys(idioms), *(kind for kind in ("size", "aarch64") if getattr(options, kind))]
    ledger = reduction.FOLDER / f"{'-'.join([Path(clang).name, *kinds, str(first)])}.json"
    tally = Tally.load(ledger) if options.resume else Tally()
    deadline, said = time.monotonic() + options.seconds, 0
    wanted = (seed for seed in itertools.count(first) if Setting.drawn(seed).machine or not options.size)
    seeds = itertools.islice(wanted, tally.files, None)
    reduction.FOLDER.mkdir(parents=True, exist_ok=True)
    steps = campaign.run(clang, seeds, options.kernels, options.rounds, True, tally, idioms, options.aarch64)
    while tally.planned * len(options.clang) < options.planned and time.monotonic() < deadline:
        next(steps).save(ledger)
        for failure in tally.failures[said:]:
            print(failure, file=sys.stderr, flush=True)
        said = len(tally.failures)
    return tally


def _all_parts(clang: str, options: argparse.Namespace) -> Tally:
    total = Tally()
    for share, own in _PARTS:
        given = vars(options) | own | {"planned": share * options.planned, "seconds": share * options.seconds}
        total.add(_until_done(clang, argparse.Namespace(**given)))
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", nargs="+", default=["clang-19", "clang-22"], help="each gets a process")
    parser.add_argument("--planned", type=int, default=100_000, help="stop after so many planned kernels in all")
    parser.add_argument("--seconds", type=float, default=math.inf, help="or after this time")
    parser.add_argument("--kernels", type=int, default=100, help="in a file")
    parser.add_argument("--rounds", type=int, default=8, help="forced plans for each kernel; 0 for all that are legal")
    parser.add_argument("--idioms", nargs="*", choices=BODIES, help="kernels for the rewrites, and no nests")
    parser.add_argument("--size", action="store_true", help="only the files that are built for size")
    parser.add_argument("--all", action="store_true", help="files for size, for each idiom, and of nests, in turn")
    parser.add_argument("--aarch64", action="store_true", help="for that target, under qemu")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--resume", action="store_true", help="go on where the last run from that seed stopped")
    options = parser.parse_args()
    with ProcessPoolExecutor(len(options.clang)) as pool:
        tallies = list(pool.map(_all_parts if options.all else _until_done, options.clang, itertools.repeat(options)))
    rows = {
        "Files": [each.files for each in tallies],
        "Planned kernels": [each.planned for each in tallies],
        **{f"With {kind}": [each.kinds[kind] for each in tallies] for kind in forcing.KINDS},
        "With a plan for size": [each.kinds["size"] for each in tallies],
        "Where clang differs from -O0, and ours does not": [each.clang_wrong for each in tallies],
        "Differences, fallbacks and crashes": [len(each.failures) for each in tallies],
    }
    printing.head("", *options.clang, "In all")
    for title, counts in rows.items():
        if any(counts) or not title.startswith("With "):
            printing.row(title, *(f"{count:,}" for count in (*counts, sum(counts))))
    sys.exit(any(each.failures for each in tallies))


if __name__ == "__main__":
    main()
