"""On the DSP kernels, compare the schedule model with exhaustive search, with models of one task, and with a GCN.

Each rival is one network, trained on all the labels. "Unchecked" takes its first choice as it is.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.dsp.kernel import NAME, Kernel, kernels, share, speedups
from ccwrap.core import installation
from ccwrap.core.plan import FunctionPlan, Hint
from ccwrap.hexagon import schedules, scheduling
from ccwrap.hexagon.schedules import ScheduleModel
from ccwrap.hexagon.shapes import SHAPES
from ccwrap.predict import arrays
from ccwrap.predict.arrays import Array
from ccwrap.program import reader, views
from ccwrap.program.syntax import SyntaxGraph
from ccwrap.program.trees import Trees
from ccwrap.train import embeddings
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.loops.network import Design
from ccwrap.train.schedules import labels, network, training
from ccwrap.train.schedules.examples import examples
from tests.support import printing

_MAJOR, _TRIED = 19, 4
Rival = Callable[[Kernel], Sequence[Array]]  # the two heads' outputs


@cache
def _tree(kernel: Kernel) -> SyntaxGraph | None:
    return Trees(kernel.unit.tools.toolchain, kernel.unit.tools.job, 60)(kernel.function)


def _rivals() -> dict[str, Rival]:
    found = list(examples(labels.read(labels.PATH)))
    known = embeddings.numbered(embeddings.tokens_of([each.views for each in found], schedules.GRAPHS))

    def trained(design: Design, *tasks: str) -> Rival:
        model = Ensemble([network.fit(found, known, training.EPOCHS, 0, design, tasks)])

        def outputs(kernel: Kernel) -> list[Array]:
            seen = views.of(kernel.function, reader.read(kernel.function), _tree(kernel))
            given = arrays.inputs(seen, schedules.described(kernel.function, _MAJOR), known)
            return [output[0] for output in model.outputs(given)]

        return outputs

    shipped = ScheduleModel(installation.MODELS)
    shape, interval = (trained(network.GATED, task) for task in network.TASKS)
    return {
        "Shipped": lambda kernel: shipped.outputs(kernel.function, _MAJOR, None),
        "Shipped, with the AST": lambda kernel: shipped.outputs(kernel.function, _MAJOR, _tree(kernel)),
        "Both heads": trained(network.GATED, *network.TASKS),
        "Unrolling alone": shape,
        "II alone": interval,
        "The two combined": lambda kernel: [shape(kernel)[0], interval(kernel)[1][:, :1].repeat(len(SHAPES), 1)],
        "GCN, both heads": trained(Design(schedules.GRAPHS, ("convolution",) * 4), *network.TASKS),
    }


def _plans(kernel: Kernel, outputs: Sequence[Array], with_shapes: bool, with_intervals: bool) -> list[FunctionPlan]:
    """As a build would try and choose, and unchecked."""
    offered = {group: own if with_shapes else [0] for group, own in kernel.offered.items() if own}
    forecasts = [schedules.forecast(group, own, outputs, _TRIED) for group, own in offered.items()]
    tables = scheduling.tried(kernel.looked_up, {NAME: forecasts})
    kept = {site: {c: o for c, o in table.items() if with_intervals or not c[1]} for site, table in tables.items()}
    first: dict[int, Hint] = {}
    for group, own in offered.items():
        table = kernel.tables[NAME, group]
        shape = max((each for each in own if table[each, 0].is_met), key=lambda each: outputs[0][group[0], each])
        interval = int(np.argmax(outputs[1][group[0], shape])) if with_intervals else 0
        plans = (scheduling.plan_of(group, table, (shape, each)) for each in (interval, 0))
        first |= next(filter(None, plans), FunctionPlan()).loops
    return [scheduling.best(kept, NAME)[0], FunctionPlan(loops=first)]


def main() -> None:
    rivals = _rivals()
    with tempfile.TemporaryDirectory() as folder:
        every = list(kernels(f"clang-{_MAJOR}", Path(folder)))

        def result(plans: Sequence[FunctionPlan], is_checked: bool = True) -> tuple[float, float, float]:
            return speedups((k.plain.cost, k.cost(plan, is_checked)) for k, plan in zip(every, plans, strict=True))

        def exhaustive(allowed: Callable[[scheduling.Choice], bool]) -> float:
            narrowed = ({s: {c: o for c, o in t.items() if allowed(c)} for s, t in k.tables.items()} for k in every)
            return result([scheduling.best(tables, NAME)[0] for tables in narrowed])[0]

        best = exhaustive(lambda choice: True)
        print(f"Exhaustive search: {best:.3f}; with no II {exhaustive(lambda choice: not choice[1]):.3f}", end="; ")
        print(f"with no separation {exhaustive(lambda choice: not SHAPES[choice[0]].separate):.3f}")
        printing.head("Model", "Estimated cycles", "Share of exhaustive", "Unchecked", "Its worst kernel")
        for name, rival in rivals.items():
            limits = name != "II alone", name != "Unrolling alone"
            checked, first = zip(*(_plans(kernel, rival(kernel), *limits) for kernel in every), strict=True)
            ours, (unchecked, _, worst) = result(checked)[0], result(first, False)
            print(f"| {name} | {ours:.3f} | {share(ours, best):.0%} | {unchecked:.3f} | {worst:.2f} |", flush=True)


if __name__ == "__main__":
    main()
