"""Time anew the held-out functions that a build gives a pass sequence, and so no loop plan."""

from __future__ import annotations

import statistics

from ccwrap.core import installation
from ccwrap.core.store import Store
from ccwrap.measure.estimate import Estimate
from ccwrap.predict.request import Request
from ccwrap.speed import choice
from ccwrap.speed.models import Models
from ccwrap.speed.proposal import Proposer
from ccwrap.train.speed import labelling, labels
from tests.support import printing

_READINGS = 5  # each from a new link, with the code at four offsets


def main() -> None:
    models, portfolio = Models(installation.MODELS), labels.portfolio()
    held_out, speedups = [label for label in labels.read() if label.held_out], []
    printing.head("Function", "Flags", "Sequence", "Speed-up (95% interval)", "Control")
    for label in held_out:
        function = label.ir()
        proposer = Proposer(Request(label.llvm, True, 0, "", "", clones=False), models, Store("", 0), "", None)
        plan = choice.choose({"": proposer.propose(function)}, {}, None, models.wide.gains)[""].plan
        if plan.passes:
            number = portfolio.index(plan.passes)
            ours, control = zip(*labelling.retime(label, number, _READINGS), strict=True)
            speedups.append((found := Estimate.of_few(ours)).speedup)
            cell, same = (
                f"{found.speedup:.3f} ({found.low:.2f} to {found.high:.2f})",
                statistics.geometric_mean(control),
            )
            printing.row(
                f"{label.group} {label.name or label.seed}", " ".join(label.flags), number, cell, f"{same:.3f}"
            )
    mean, share = statistics.geometric_mean(speedups or [1]), len(speedups) / len(held_out)
    print(f"\n{len(speedups)} of {len(held_out)} planned: {mean:.2f}x, and {mean**share:.3f}x over all")


if __name__ == "__main__":
    main()
