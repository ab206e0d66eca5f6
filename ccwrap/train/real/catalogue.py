"""models/labels/functions.jsonl: the names of real functions and our recipes for them, and none of their text."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

from ccwrap.core import files, installation
from ccwrap.core.errors import UserError
from ccwrap.train.real import debian, workload, wrappers
from ccwrap.train.real.packages import PACKAGES, Package
from ccwrap.train.real.recipe import Block, Field, Fill, Recipe, Span
from ccwrap.train.subject import Subject

VERSION = 1
PATH = Path(installation.LABELS, "functions.jsonl")
_REBUILD = "run `python -m ccwrap.train.real`"


@dataclass(frozen=True)
class Entry:
    package: str
    debian_version: str
    file: str
    function: str  # its linkage name
    variant: int  # counts a function's recipes from 1
    hash: str  # of its IR when it was catalogued
    is_nested: bool
    recipe: Recipe
    # `read` widens these two to those of all the file's entries, which thereby share one wrapper.
    kept: tuple[str, ...] = ()  # its name in the source, if it is static
    absent: tuple[str, ...] = ()  # symbols of other files, which it names on paths that the recipe does not take

    @property
    def family(self) -> str:
        return f"debian/{self.package}"

    @property
    def name(self) -> str:
        return f"{self.file}:{self.function}" + (f"#{self.variant}" if self.variant > 1 else "")


def _line(entry: Entry) -> str:
    data = {"version": VERSION, **vars(entry), "recipe": astuple(entry.recipe)}
    return json.dumps({key: value for key, value in data.items() if value != ()}, separators=(",", ":")) + "\n"


def _entry(data: dict[str, Any]) -> Entry:
    result, parameters, rows, period, sizes, calls = data["recipe"]
    blocks = tuple(
        Block(
            size, tuple(Field._make([*f[:-1], Fill(*f[-1])]) for f in fields), restored, tuple(map(Span._make, spans))
        )
        for size, fields, restored, spans in rows
    )
    data["recipe"] = Recipe(result, parameters, blocks, period, tuple(sizes), tuple(calls))
    data |= {key: tuple(data.get(key, ())) for key in ("kept", "absent")}
    return Entry(**data)


def write(path: Path, entries: Iterable[Entry]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    files.publish(str(path), "".join(map(_line, entries)).encode())


def read_as_written(path: Path) -> Iterator[Entry]:
    try:
        lines = path.read_text().splitlines()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; {_REBUILD}") from None
    for number, line in enumerate(lines, 1):
        try:
            data = json.loads(line)
            if (version := data.pop("version")) != VERSION:
                raise UserError(f"{path}:{number}: this ccwrap reads version {VERSION}, not {version!r}; {_REBUILD}")
            yield _entry(data)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError(f"{path}:{number}: not an entry of the catalogue; {_REBUILD}") from None


def read(path: Path = PATH) -> Iterator[Entry]:
    if not path.exists():
        raise installation.absent_labels(path)
    entries = list(read_as_written(path))
    kept, absent = defaultdict[tuple[str, str], set[str]](set), defaultdict[tuple[str, str], set[str]](set)
    for entry in entries:
        kept[entry.package, entry.file].update(entry.kept)
        absent[entry.package, entry.file].update(entry.absent)
    for entry in entries:
        key = entry.package, entry.file
        yield replace(entry, kept=tuple(sorted(kept[key])), absent=tuple(sorted(absent[key])))


def subject_in(package: Package, tree: Path, entry: Entry, work: Path) -> Subject:
    source = wrappers.wrapper(package, tree, entry.file, work, entry.kept, entry.absent)
    flags, (moderate, large) = wrappers.flags(package, tree, work), entry.recipe.sizes
    driver = workload.source(entry.recipe)
    return Subject(entry.family, 0, entry.name, source, flags, entry.function, driver, (moderate, large))


def subject(entry: Entry, work: Path, sources: Path = debian.SOURCES) -> Subject:
    """Fetches the package into `sources` if it is not there."""
    if entry.package not in PACKAGES:
        raise UserError(f"the catalogue names {entry.package}, which is not among the packages; {_REBUILD}")
    tree = debian.fetch(entry.package, sources)
    if (version := debian.version(tree)) != entry.debian_version:
        problem = f"{tree} is version {version}, and the catalogue was made from {entry.debian_version}"
        raise UserError(f"{problem}; {_REBUILD}")
    return subject_in(PACKAGES[entry.package], tree, entry, work)
