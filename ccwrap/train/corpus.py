"""Find the subject that a label names: a generated program, or an entry in the catalogue of real functions."""

from __future__ import annotations

import functools
from dataclasses import replace
from pathlib import Path

from ccwrap.core.errors import UserError
from ccwrap.train.generator import generate
from ccwrap.train.real import catalogue
from ccwrap.train.subject import Subject


@functools.cache
def real_functions() -> dict[tuple[str, str], catalogue.Entry]:
    """By family and name."""
    return {(entry.family, entry.name): entry for entry in catalogue.read()}


def subject(family: str, seed: int, name: str, work: Path) -> Subject:
    if not name:
        return Subject.of(generate(family, seed), work)
    if (family, name) not in real_functions():
        raise UserError(f"{catalogue.PATH} has no {name} in {family}")
    return replace(catalogue.subject(real_functions()[family, name], work), seed=seed)
