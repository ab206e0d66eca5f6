"""Train the mapping model with a part changed or left out, and score each on the families that it never saw."""

from __future__ import annotations

import argparse
import copy
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.opencl import rivals
from benchmarks.opencl.mapping import TITLES, print_scores
from ccwrap.opencl.models import MAPPING
from ccwrap.program import syntax
from ccwrap.train import embeddings, encoder
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.kernels import examples, labels, scoring, training
from ccwrap.train.kernels.examples import Example
from ccwrap.train.kernels.network import DESIGN
from ccwrap.train.loops.network import Design
from tests.support import printing

_LSTM, _PLAIN = "token LSTM", "plain AST"
_AS_PUBLISHED = {
    "both graphs": DESIGN,
    "IR alone": replace(DESIGN, graphs=("ir",)),
    **dict.fromkeys(("augmented AST alone", _PLAIN, _LSTM), replace(DESIGN, graphs=("ast",))),
    **{name: replace(DESIGN, layers=(name.lower(),) * 3) for name in ("GGNN", "FiLM", "RGCN")},
}


def _without_counts(example: Example, is_plain: bool) -> Example:
    """Graphs and sizes alone: nothing says how often a loop runs, or how much an item does."""
    counts = copy.copy(example.counts)
    ir, tree = (counts.views.graphs[name] for name in ("ir", "ast"))
    if is_plain:
        tree = replace(tree, edges=tree.edges[tree.edges[:, 2] % len(syntax.RELATIONS) == 0])
    graphs = {"ir": replace(ir, features=0 * ir.features), "ast": tree}
    counts.views = replace(counts.views, loops=0 * counts.views.loops, graphs=graphs)
    counts.operations, counts.traffic, counts.scattered = 100, 20, 0
    return Example(example.label, counts, None)


def _picks(found: Sequence[Example], name: str, design: Design, folds: int, epochs: int) -> list[scoring.Pick]:
    trainer, picks = training.Trainer.of(found, design), list[scoring.Pick]()
    for seen, unseen in training.folds(found, folds):
        if name == _LSTM:
            network = trainer.blank(MAPPING, 0)
            network.encoders["ast"] = rivals.Lstm(len(trainer.tokens["ast"]))
            embeddings.embed(network.encoders, [each.counts.views for each in seen], trainer.known)
            trainer.improve(MAPPING, network, seen, epochs, 0)
        else:
            network = trainer.mapper(seen, epochs)
        picks += scoring.devices_picked(trainer.predict(MAPPING, Ensemble([network]), unseen))
    return picks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=8)
    options, found = parser.parse_args(), examples.read(labels.PATH)
    encoder.LAYERS |= {"ggnn": encoder.Gated, "film": rivals.Film, "rgcn": rivals.Rgcn}
    folds, effort = training.folds(found, options.folds), (options.folds, options.epochs)
    printing.head(*TITLES)
    labelled = [([e.label for e in seen], [race for e in unseen for race in e.label.races]) for seen, unseen in folds]
    print_scores("Tree on sizes", [pick for fold in labelled for pick in rivals.tree_on_sizes(*fold)])
    print_scores("Tree on sizes and counts", [pick for fold in folds for pick in rivals.tree_on_counts(*fold)])
    print_scores("Counts and both graphs, as shipped", _picks(found, "", DESIGN, *effort))
    print_scores("Counts alone", _picks(found, "", replace(DESIGN, graphs=()), *effort))
    for name, design in _AS_PUBLISHED.items():
        print_scores(
            f"No counts: {name}", _picks([_without_counts(e, name == _PLAIN) for e in found], name, design, *effort)
        )


if __name__ == "__main__":
    main()
