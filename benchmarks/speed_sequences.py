"""Time anew the held-out functions that a build gives a pass sequence, and so no loop plan."""

from __future__ import annotations

import statistics

from benchmarks import printing
from ccwrap import installation
from ccwrap.measure.paired import Estimate
from ccwrap.predict.planner import Planner
from ccwrap.predict.request import Request
from ccwrap.train.speed import labelling, labels

_READINGS = 5  # each from a new link, with the code at four offsets


def main() -> None:
    planner, portfolio = Planner("", installation.MODELS), labels.portfolio()
    held_out, speedups = [label for label in labels.read() if label.held_out], []
    printing.head("Function", "Flags", "Sequence", "Speed-up (95% interval)", "Control")
    for label in held_out:
        function = label.ir()
        alone = function.module.edited({name: "" for name in function.module.functions if name != function.name}, [])
        plan = planner.decide(Request(label.llvm, True, 0, "", "", clones=False), alone)[function.name].plan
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
