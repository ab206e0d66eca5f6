"""Find the subject that a label names: a generated program, or an entry in the catalogue of real functions."""

from __future__ import annotations

import functools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ccwrap import installation
from ccwrap.errors import UserError
from ccwrap.train.generator import generate
from ccwrap.train.subject import Subject

if TYPE_CHECKING:
    from ccwrap.train.real.catalogue import Entry

CATALOGUE = Path(installation.MODELS, "labels", "functions.jsonl")


@functools.cache
def real_functions() -> dict[tuple[str, str], Entry]:
    """By family and name."""
    from ccwrap.train.real import catalogue

    return {(entry.family, entry.name): entry for entry in catalogue.read(CATALOGUE)}


def subject(family: str, seed: int, name: str, work: Path) -> Subject:
    if not name:
        return Subject.of(generate(family, seed), work)
    from ccwrap.train.real import catalogue

    if (family, name) not in real_functions():
        raise UserError(f"{CATALOGUE} has no {name} in {family}")
    return replace(catalogue.subject(real_functions()[family, name], work), seed=seed)
