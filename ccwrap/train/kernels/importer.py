"""Labels from a user's own table of timings."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from ccwrap.core import files
from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.measure.quantities import BYTES
from ccwrap.opencl import work
from ccwrap.opencl.devices import Device
from ccwrap.opencl.rule import CHOICES, Coarsening
from ccwrap.train.kernels import sheet
from ccwrap.train.kernels.labels import Label, Race, Trial

_Key = TypeVar("_Key")
_SYNONYMS = {
    "application": "app|benchmark|program|family",
    "source": "src|file|path|code|source (file|code)|file ?name",
    "kernel": "kernel name|name",
    "options": "build options|flags",
    "global": "global (work )?size|gsize|gws|size",
    "local": "local (work )?size|lsize|lws|wg ?size|work ?group( size)?",
    "transfer": "transfer (bytes|size)|bytes",
    "arguments": "args",
    "device": "device name",
    "version": "format version",
}
_SCALES = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "\N{GREEK SMALL LETTER MU}s": 1e-6, "ns": 1e-9}
_UNIT = re.compile(rf" ({'|'.join(_SCALES)}|[kmg]i?b)$")
_FACTOR = re.compile(
    r"(?:(?:run ?)?time )?(?:factor|cf|f|x) ?(\d+)(?: d(?:im|imension)? ?(\d))?(?: s(?:tride)? ?(\d+))?(?: time)?"
)
_DEVICE = re.compile(r"(?:run ?)?time (?:on )?(.+)|(.+) (?:run ?)?time|(cpu|gpu ?\d*)")


def _words(title: str) -> str:
    return " ".join(re.sub(r"[\W_]", " ", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", title).casefold()).split())


def _named(words: str) -> str:
    return next((key for key, more in _SYNONYMS.items() if re.fullmatch(f"{key}|{more}", words)), "")


def _is_column(title: str) -> bool:
    return not title.startswith("# ") and bool(_named(_words(title)))


class _Columns:
    """Each is a number, and a time's also has its unit."""

    def __init__(self, path: Path, header: list[str], say: Callable[[str], None]) -> None:
        self.named, self.units = dict[str, int](), list[str]()
        self.devices, self.factors = dict[str, int](), dict[Coarsening | None, int]()
        seen: dict[object, str] = {}
        for number, title in enumerate(header):
            words = _words(title)
            self.units.append(unit[1] if (unit := _UNIT.search(words)) else "")
            try:
                key = self._add(_UNIT.sub("", words), number)
            except UserError as error:
                raise UserError(f"{path}: column {title!r}: {error}") from None
            if key is None and title:
                say(f"{path}: {unknown('column', title, list(_SYNONYMS))}; it is left out")
            elif key in seen and title:
                raise UserError(f"{path}: the columns {seen[key]!r} and {title!r} mean the same")
            seen[key] = title
        for name in {"source", "global"} - self.named.keys():
            raise UserError(f"{path} has no column {name!r}, only {', '.join(header)}")
        if not (len(self.devices) > 1 or (None in self.factors and len(self.factors) > 1)):
            raise UserError(f"{path} needs columns such as 'time cpu' and 'time gpu', or 'factor 1' and 'factor 4'")

    def _add(self, words: str, number: int) -> object:
        if name := _named(words):
            self.named[name] = number
            return name
        if found := _FACTOR.fullmatch(words):
            choice = None if found[1] == "1" else Coarsening(int(found[1]), int(found[2] or 0), int(found[3] or 1))
            if choice and choice not in CHOICES:
                raise UserError("the model knows dimension 0 with a stride of 1 or 8, and dimension 1 with 1")
            self.factors[choice] = number
            return choice or 1
        if found := _DEVICE.fullmatch(words):
            self.devices[name := found[1] or found[2] or found[3]] = number
            return "time", name
        return None


class Importer:
    """`find` gives the device that a word of the table names, or with no word the one that is meant."""

    def __init__(self, path: Path, find: Callable[[str], Device], say: Callable[[str], None]) -> None:
        self._path, self._sheet, self._find, self._say = path, sheet.read(path, _is_column), find, say
        self._columns = _Columns(path, self._sheet.header, say)

    def _cell(self, row: sheet.Row, name: str) -> str:
        return row.cells[self._columns.named[name]] if name in self._columns.named else ""

    def _number(self, row: sheet.Row, column: int) -> tuple[float, str]:
        value, unit = self._sheet.number(row.cells[column], f"column {self._sheet.header[column]!r}")
        return value, unit.casefold() or self._columns.units[column]

    def _seconds(self, row: sheet.Row, column: int) -> float:
        value, unit = self._number(row, column)
        if not value or (unit or "ms") not in _SCALES:
            raise UserError(f"column {self._sheet.header[column]!r}: {row.cells[column]!r} is not a time above 0")
        return value * _SCALES[unit or "ms"]

    def _sizes(self, row: sheet.Row, name: str) -> tuple[int, ...]:
        cell = self._cell(row, name)
        if re.fullmatch(r"[1-9]\d{0,2}([,.' ]\d{3})+", cell) and not re.fullmatch(r"\d{3}([, ]\d{3})+", cell):
            raise UserError(f"the size {cell!r} could be one number or several; write it like 4096 or 64x128")
        return () if cell in ("", "0", "auto") else work.sizes(cell)

    def _work(self, row: sheet.Row) -> work.Work:
        transfer = 0.0
        if self._cell(row, "transfer"):
            transfer = BYTES.parse("{} {}".format(*self._number(row, self._columns.named["transfer"])), "transfer")
        whole, local = self._sizes(row, "global"), self._sizes(row, "local")
        return work.Work(whole, local or None, transfer, work.arguments(self._cell(row, "arguments")))

    def _source(self, cell: str) -> tuple[str, Path]:
        """With the folder of its headers."""
        if "{" in cell:
            return cell, self._path.parent
        path = self._path.parent / Path(cell.replace("\\", "/")).expanduser()
        if not (cell and path.is_file()):
            raise UserError(f"the source {cell!r} is neither a kernel's text nor a file, seen from {self._path.parent}")
        return files.user_text(path.read_bytes()), path.parent

    def _times(self, row: sheet.Row, columns: Mapping[_Key, int]) -> dict[_Key, float]:
        return {key: self._seconds(row, column) for key, column in columns.items() if row.cells[column]}

    def _label(self, row: sheet.Row) -> Label:
        if self._cell(row, "version") not in ("", "1"):
            raise UserError(f"this ccwrap reads version 1, not {self._cell(row, 'version')}")
        (source, folder), own = self._source(self._cell(row, "source")), self._work(row)
        seconds, factors = self._times(row, self._columns.devices), self._times(row, self._columns.factors)
        races = [Race(own, {self._find(name): each for name, each in seconds.items()})] if len(seconds) > 1 else []
        if races and len(races[0].seconds) < len(seconds):
            raise UserError(f"two of {', '.join(seconds)} name one device")
        speedups = {choice: factors[None] / each for choice, each in factors.items() if choice and None in factors}
        alone = work.Work(own.whole, own.local, 0, own.arguments)
        trials = [Trial(alone, self._find(self._cell(row, "device")), speedups)] if speedups else []
        family = " ".join(self._cell(row, "application").casefold().split()) or files.digest(
            source.encode(errors="replace")
        )
        options = f"{shlex.quote(f'-I{folder}')} {self._cell(row, 'options')}"
        return Label(family, source, races, trials, kernel=self._cell(row, "kernel"), options=options, origin=row.place)

    def labels(self) -> Iterator[Label]:
        for row in self._sheet.rows:
            try:
                label = self._label(row)
            except UserError as error:
                raise UserError(f"{row.place}: {error}") from None
            if label.races or label.trials:
                yield label
            else:
                self._say(f"{row.place} is left out: it has no two times to compare")
