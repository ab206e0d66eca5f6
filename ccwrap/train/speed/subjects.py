"""The functions to measure: those of the loop model's labels, so that both share their split."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from ccwrap.core import installation
from ccwrap.train.loops import labels as loop_labels
from ccwrap.train.speed.labels import Label, folds

LLVM = 19
_FIRST_OPTIONAL = 3000


def _in_turn(*queues: Iterable[Label]) -> Iterator[Label]:
    return (label for row in zip_longest(*queues) for label in row if label)


def unmeasured(seed: int) -> list[Label]:
    """Any first part of the list is a third real, and spread evenly over the families and packages."""
    found = loop_labels.read(Path(installation.LABELS, "loops.jsonl"))
    distinct = {each.hash: each for each in found if each.llvm == LLVM and each.nanoseconds}
    known = {group for fold in folds() for group in fold}
    groups: dict[str, list[Label]] = defaultdict(list)
    for each in random.Random(seed).sample(list(distinct.values()), len(distinct)):
        if each.family in known:
            # Most builds use -O2, and most of the loop model's labels are at -O3.
            flags = [flag.replace("-O3", "-O2") if len(groups[each.family]) % 4 else flag for flag in each.flags]
            groups[each.family].append(Label(each.family, each.seed, each.name, each.llvm, flags, ""))
    real, generated = (_in_turn(*(g for g in groups.values() if g[0].real == kind)) for kind in (True, False))
    families = [name for name, members in groups.items() if not members[0].real]
    # The generator seldom puts a test that never changes inside a loop, as applications do with their options.
    optional = (
        Label(family, number, "", LLVM, ["-O2", "-fPIC"], "", optional=True)
        for number in range(_FIRST_OPTIONAL, _FIRST_OPTIONAL + 12)
        for family in families
    )
    return list(_in_turn(generated, real, optional))
