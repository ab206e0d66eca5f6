"""Changes inside one compile for size that no measurement asked for. Only the checks of safety still hold."""

from __future__ import annotations

import random
from collections import Counter

from ccwrap.core import installation, steps
from ccwrap.predict.trials import Model
from ccwrap.size import inlining, lowering, sharing
from ccwrap.size.bench import Bench
from ccwrap.size.finishing import Finishing

KINDS = (
    "merge",
    "narrow-tables",
    "share",
    "inline",
    "recipe",
    "share-blocks",
    "no-tail-calls",
    "share-saves",
    "share-repeats",
)


def _share(bench: Bench, draw: random.Random) -> int:
    free = bench.free()
    kinds = ([row[0] for row in kind if row[0] in free] for kind in bench.similar)
    groups = [draw.sample(names, draw.randint(2, len(names))) for names in kinds if len(names) > 1]
    changes = [sharing.change(bench, names) for names in groups]
    tried = zip(changes, bench.attempt(changes), strict=True)
    bench.keep(
        kept := [(each, made) for each, made in tried if made and sharing.is_faithful(bench, each["functions"], made)]
    )
    return len(kept)


def _inline(bench: Bench, draw: random.Random) -> int:
    free, wanted = bench.free(), {}
    callers = {name for name, own in free.items() if own.calls and draw.random() < 0.6}
    for name in sorted(callers):
        fitting = {number: callee for number, callee, _ in free[name].calls if callee in free.keys() - callers}
        if chosen := sorted(draw.sample(sorted(fitting), min(len(fitting), draw.randint(1, 4)))):
            wanted[name, tuple(chosen)] = [fitting[number] for number in chosen]
    tried = zip(wanted, bench.attempt(list(map(inlining.change, wanted))), strict=True)
    kept = [(inlining.change(t), made) for t, made in tried if made and bench.is_faithful(t[0], made[0], wanted[t])]
    bench.keep(kept)
    return len(kept)


def _recipes(bench: Bench, draw: random.Random, uses: Counter[str]) -> None:
    family, wanted = bench.family, []
    names, portfolio = steps.names(family, steps.TRIAL_STEPS), Model(installation.MODELS).portfolio(family)
    for name, own in bench.free().items():
        drawn = tuple(each for each in names if draw.random() < (0.8 if each == "share-blocks" else 0.3))
        wanted.append((name, lowering.permitted(own, draw.choice([drawn, draw.choice(portfolio)]))))
    kept = [(*pair, made) for pair, made in zip(wanted, lowering.attempt(bench, wanted), strict=True) if made]
    bench.keep([(lowering.change(bench, name, recipe), [made]) for name, recipe, made in kept])
    uses["recipe"] += len(kept)
    uses["share-blocks"] += sum("share-blocks" in recipe for _, recipe, _ in kept)


def finish(bench: Bench, draw: random.Random, uses: Counter[str]) -> None:
    """Counts in `uses` what was done."""
    done = Finishing(bench)
    for kind, force in ("share", _share), ("inline", _inline), ("inline", _inline):
        bench.survey(400, 20)
        uses[kind] += force(bench, draw)
    bench.survey()
    done.shorten_tails()
    _recipes(bench, draw, uses)
    if draw.random() < 0.7:
        done.share_saves(0)
    done.share_repeats()
    done.start_outlining()
    uses.update([*done.file, *(step for own in done.steps.values() for step in own)])
