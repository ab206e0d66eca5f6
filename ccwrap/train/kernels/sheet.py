"""Read a CSV file as people and spreadsheets save it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ccwrap import files
from ccwrap.errors import UserError

_DELIMITERS = ",;\t|"
_BLANKS = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_NUMBER = re.compile(r"(\+?[\d.,' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}_]*\d\.?(?:[eE][-+]?\d+)?)\s*(\D*)")


@dataclass(frozen=True)
class Row:
    place: str  # the file and line
    cells: list[str]  # stripped, as many as the header has, and empty where one says that there is no value


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[Row]
    has_decimal_commas: bool | None  # None where no cell tells

    def number(self, cell: str, place: str) -> tuple[float, str]:
        """With its unit."""
        if found := _NUMBER.fullmatch(cell):
            digits = re.sub(r"[^\d.,eE+-]", "", found[1])
            if self.has_decimal_commas is None and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
                raise UserError(f"{place}: {cell!r} may have decimals or thousands; add a zero, or drop the mark")
            point, other = ",." if self.has_decimal_commas else ".,"
            if re.fullmatch(rf"\+?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{point}\d*)?", digits):
                digits = digits.replace(other, "")
            try:
                if math.isfinite(value := float(digits.replace(",", "."))):
                    return value, found[2].strip()
            except ValueError:
                pass
        raise UserError(f"{place}: {cell!r} is not a number of 0 or more")


def _rows(path: Path, text: str, delimiter: str, skipped: int) -> list[Row]:
    reader, rows, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), [], 1
    limit = csv.field_size_limit(len(text) + 1)
    try:
        for cells in reader:
            if "".join(cells).strip() and not re.match(r"#(\s|$)", cells[0]):
                rows.append(Row(f"{path}:{skipped + line}", [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}:{skipped + line}: {error}") from None
    finally:
        csv.field_size_limit(limit)
    return rows


def read(path: Path, is_column: Callable[[str], bool]) -> Sheet:
    """What stands above the first line with two known columns is a title."""
    if (data := path.read_bytes()).startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a spreadsheet; save it as CSV")
    text = files.user_text(data)
    if re.search("[\udc80-\udcff]", text):
        text = files.user_text(data.decode("cp1252", "replace").encode())
    lines = re.sub(r"\n```\s*$", "", text).split("\n")
    headers = (n for n, line in enumerate(lines) if sum(map(is_column, re.split(f"[{_DELIMITERS}]", line))) > 1)
    skipped = next(headers, 0)
    text = "\n".join(lines[skipped:])
    delimiter = max(_DELIMITERS, key=re.sub(r'"[^"]*"', "", text.partition("\n")[0]).count)
    if len(rows := _rows(path, text, delimiter, skipped)) < 2:
        raise UserError(f"{path} needs a line of column names, and a line for each launch")
    header, *rest = rows
    while not header.cells[-1]:
        header.cells.pop()
    width = len(header.cells)
    for row in rest:
        if any(row.cells[width:]):
            raise UserError(
                f"{row.place}: it has more cells than the {width} columns; quote a cell that holds {delimiter!r}"
            )
        row.cells[:] = ["" if cell.lower() in _BLANKS else cell for cell in [*row.cells, *[""] * width][:width]]
    # A comma is decimal unless it could be a thousands' mark in every cell, as it also could in a size such as 64,64.
    times = (cell for row in rest for cell in row.cells)
    is_decimal = any(re.fullmatch(r"(0,\d+|[\d.]+,(\d{1,2}|\d{4,}))\s*\D*", cell) for cell in times)
    has_points = any(
        re.fullmatch(r"(0\.\d+|[\d,]+\.(\d{1,2}|\d{4,}))\s*\D*", cell) for row in rest for cell in row.cells
    )
    has_decimal_commas = is_decimal and not has_points if is_decimal or has_points or delimiter == "," else None
    return Sheet(header.cells, [row for row in rest if row.cells != header.cells], has_decimal_commas)
