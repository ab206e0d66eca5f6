"""Train the loop models from labels. `ccwrap train` runs this.

The families are dealt into folds, and one network is trained without each fold. Its predictions for
that fold set the policy and give the scores. The networks are shipped together, as an ensemble.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.predict import arrays, card, processor
from ccwrap.predict.arrays import Vocabulary
from ccwrap.predict.card import Card
from ccwrap.speed.forecast import Forecast, combine, schema
from ccwrap.speed.model import Model
from ccwrap.train import embeddings, export, fitting
from ccwrap.train.ensemble import Ensemble
from ccwrap.train.generator import FAMILIES
from ccwrap.train.loops import scoring
from ccwrap.train.loops.dataset import Example
from ccwrap.train.loops.network import Design, Network

FOLDS = 5
EPOCHS = 32
_ENOUGH_REAL = 200  # held-out real functions, for them alone to set the policy
# Each model's design, and how many of the folds get a network.
MODELS = {card.NAME: (Design(), FOLDS), card.NAME_WITH_AST: (Design(("ir", "ast")), 2)}
MIXED = "sequence"  # it is made of other families' nests, so no split could keep it from their folds
# These share algorithms, and so a fold.
_RELATED = (
    ("debian/opencore-amr", "debian/vo-aacenc", "debian/vo-amrwbenc"),
    ("debian/libvpx", "debian/openh264"),
    ("debian/hypre", "debian/openblas"),
)


def folds_of(present: set[str]) -> list[list[str]]:
    """Each fold's families. A Debian package is a family."""
    related = [[family for family in group if family in present] for group in _RELATED]
    alone = present.difference(*related)
    groups = [[family] for family in (*FAMILIES, *sorted(alone - set(FAMILIES))) if family in alone]
    groups += filter(None, related)
    return [[family for group in groups[fold::FOLDS] for family in group] for fold in range(FOLDS)]


def split(examples: Iterable[Example]) -> tuple[list[Example], list[list[str]]]:
    """The examples that can be split, and each fold's families."""
    kept = [example for example in examples if example.label.family != MIXED]
    return kept, folds_of({example.label.family for example in kept})


def scored(examples: Sequence[Example]) -> list[Example]:
    """Labels without counts hold too few of the choices to judge a policy by, unless there are no others."""
    return [example for example in examples if example.label.counts] or list(examples)


def predictions(
    members: Sequence[Network], examples: Iterable[Example], vocabularies: Mapping[str, Vocabulary]
) -> list[tuple[Example, Forecast]]:
    ensemble = Ensemble(members)
    outputs = ((each, ensemble.outputs(arrays.inputs(each.views, each.target, vocabularies))) for each in examples)
    return [(example, combine(found, example.views)) for example, found in outputs]


def publish(ensemble: Ensemble, draft: Card, examples: Sequence[Example], folder: Path, name: str) -> None:
    """Nothing is replaced unless onnxruntime gives what torch does."""
    vocabularies = embeddings.numbered(draft.vocabularies)
    samples = [arrays.inputs(example.views, example.target, vocabularies) for example in examples[:50]]
    weights = ensemble.to_onnx(max(samples, key=lambda sample: len(sample["loops"])))
    with files.Scratch() as scratch:
        export.publish(weights, draft, Path(scratch.path), name)
        exported = Model(scratch.path, name)
    for sample in samples:
        for ours, theirs in zip(ensemble.outputs(sample), exported.outputs(sample), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3)
    export.publish(weights, draft, folder, name)


def _data(examples: Sequence[Example]) -> dict[str, int]:
    def functions(among: Iterable[Example]) -> int:
        return len({example.label.hash for example in among})

    real = [example for example in examples if example.is_real]
    return {
        "programs": len(examples),
        "functions": functions(examples),
        "real_functions": len({(example.label.family, example.label.name.partition("#")[0]) for example in real}),
        "on_llvm_22": sum(example.label.llvm == 22 for example in examples),
        "trials": sum(len(example.builds) for example in examples),
    }


def train(examples: list[Example], folder: Path, epochs: int = EPOCHS, name: str = card.NAME) -> dict[str, object]:
    """Writes the model and its card into `folder`, and returns the card's policy, data and scores."""
    design, count = MODELS[name]
    examples, folds = split(examples)
    if not all(folds):
        raise UserError(f"training needs {FOLDS} unrelated families with timed trials, and has {sum(map(bool, folds))}")
    tokens = embeddings.tokens_of([each.views for each in examples], design.graphs)
    vocabularies = embeddings.numbered(tokens)
    members, held_out, judged = [], [], scored(examples)
    for seed, families in enumerate(folds[:count]):
        seen = [example for example in examples if example.label.family not in families]
        members.append(fitting.fit(seen, epochs, seed, design, vocabularies))
        held_out += predictions(members[-1:], (e for e in judged if e.label.family in families), vocabularies)
        print(f"{name}: trained network {seed + 1} of {count}", flush=True)
    real = [pair for pair in held_out if pair[0].is_real]
    policy = scoring.calibrate(scoring.by_policy(real if len(real) >= _ENOUGH_REAL else held_out))
    unseen, picks = [example for example, _ in held_out], [scoring.pick(policy, *pair) for pair in held_out]
    scores = {"held_out": picks, "hindsight": list(map(scoring.hindsight, unseen))}
    record = {
        **_data(examples),
        "epochs": epochs,
        "folds": folds[:count],
        **{key: {kind: asdict(s) for kind, s in scoring.apart(unseen, each).items()} for key, each in scores.items()},
    }
    machines = [machine for machine, _ in Counter(filter(None, (e.label.machine for e in examples))).most_common()]
    described = np.array([example.target for example in examples])
    draft = Card(
        card.VERSION,
        schema(design.graphs),
        "",
        **asdict(policy),
        architectures=sorted({machine.architecture for machine in machines}) or ["x86_64"],
        cpus=[machine.cpu for machine in machines],
        caches=list(next((machine.caches for machine in machines if machine.caches), processor.USUAL_CACHES)),
        targets=[described.min(0).tolist(), described.max(0).tolist()],
        vocabularies=tokens,
        record=record,
    )
    publish(Ensemble(members), draft, examples, folder, name)
    return asdict(policy) | record
