"""Read a table of timings as rows of cells, and its numbers with their units."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.errors import UserError

_NUMBER = re.compile(r"([\d.,]*\d\.?(?:[eE][-+]?\d+)?)\s*(\D*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # or three decimals


@dataclass(frozen=True)
class Row:
    place: str  # the file and line
    cells: list[str]  # stripped, and as many as the header has


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[Row]
    mark: str  # before decimals; empty where no cell tells

    def number(self, cell: str, place: str) -> tuple[float, str]:
        """With its unit."""
        digits, unit = found.groups() if (found := _NUMBER.fullmatch(cell)) else ("", "")
        if _THOUSANDS.fullmatch(digits) and digits[-4] != self.mark:
            raise UserError(f"{place}: {cell!r} may have decimals or thousands; add a zero, or drop the mark")
        if (
            not re.fullmatch(r"\d*[.,]?\d*([eE].*)?", digits)
            or not digits
            or math.isinf(value := float(digits.replace(",", ".")))
        ):
            raise UserError(f"{place}: {cell!r} is not a number of 0 or more, without marks between thousands")
        return value, unit.strip()


def read(path: Path, is_column: Callable[[str], bool]) -> Sheet:
    """The header is the first line with two known columns, and what parts those parts every row."""
    text = files.user_text(path.read_bytes())
    lines = text.split("\n")
    headers = (
        (n, mark) for n, line in enumerate(lines) for mark in ",;\t" if sum(map(is_column, line.split(mark))) > 1
    )
    skipped, delimiter = next(headers, (len(lines), ","))
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # a cell may hold a kernel's text
    reader = csv.reader(io.StringIO("\n".join(lines[skipped:])), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(f"{path}:{skipped + reader.line_num}", [cell.strip() for cell in cells]) for cells in reader]
    if len(rows := [row for row in rows if any(row.cells) and not row.cells[0].startswith("#")]) < 2:
        raise UserError(
            f"{path} needs to be CSV, with a line that names 'source' and 'global', and one for each launch"
        )
    header, *rest = rows
    width = max(number for number, title in enumerate(header.cells, 1) if title)
    for row in rest:
        if any(row.cells[width:]):
            raise UserError(
                f"{row.place}: it has more cells than the {width} columns; quote one that holds {delimiter!r}"
            )
        row.cells[:] = [*row.cells, *[""] * width][:width]
    numbers = [found[1] for row in rest for cell in row.cells if (found := _NUMBER.fullmatch(cell))]
    clear = "".join(digits for digits in numbers if not _THOUSANDS.fullmatch(digits))
    return Sheet(header.cells[:width], rest, "." if "." in clear or delimiter == "," else "," * ("," in clear))
