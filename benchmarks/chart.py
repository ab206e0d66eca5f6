"""Draw docs/speed.svg, the README's chart, from the first table of "Whole programs" in docs/figures.md."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

from ccwrap.core import files

PAGE = Path(__file__).resolve().parent.parent / "docs" / "figures.md"
_SERIES = (("ccwrap", "ccwrap", "#0072b2"), ("v3", "-march=x86-64-v3", "#e69f00"))  # column, legend, colour
_WIDTH, _LEFT, _RIGHT, _TOP, _ROW, _BAR = 640, 90, 520, 52, 22, 9
_STEP = 0.1  # between the lines of the grid


@dataclass(frozen=True)
class Cell:
    speed_up: float
    label: str


def _cell(text: str) -> Cell:
    figure = text.split()[0].rstrip(",")
    return Cell(float(figure), figure + ", output differs" * ("differs" in text))


def programs(page: str) -> dict[str, list[Cell]]:
    """Each program's cell in every series. Empty if the page has no such table."""
    section = page.partition("## Whole programs\n")[2].partition("\n## ")[0]
    for table in re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE):
        head, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        if all(column in head for column, _, _ in _SERIES):
            return {
                row[0]: [_cell(row[head.index(column)]) for column, _, _ in _SERIES]
                for row in rows[1:]
                if not row[0].startswith(("Geomean", "Worst"))
            }
    return {}


def svg(measured: dict[str, list[Cell]]) -> str:
    """Bars that start at 1, which is clang's speed, with ccwrap's largest gain at the top."""
    values = [1, *(cell.speed_up for cells in measured.values() for cell in cells)]
    low, high = min(values) - _STEP / 4, max(values) + _STEP / 4
    bottom = _TOP + _ROW * len(measured)

    def x(value: float) -> int:
        return round(_LEFT + (value - low) / (high - low) * (_RIGHT - _LEFT))

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{bottom + 24}" '
        'font-family="sans-serif" font-size="12">',
        f'<rect width="{_WIDTH}" height="{bottom + 24}" fill="#fff"/>',
        f'<text x="{_LEFT}" y="18" font-weight="bold">Speed-up over clang -O3, without tuning</text>',
    ]
    for index, (_, legend, colour) in enumerate(_SERIES):
        parts.append(f'<rect x="{_LEFT + 90 * index}" y="29" width="10" height="10" fill="{colour}"/>')
        parts.append(f'<text x="{_LEFT + 90 * index + 15}" y="38">{legend}</text>')
    for tick in (step * _STEP for step in range(math.ceil(low / _STEP), math.floor(high / _STEP) + 1)):
        parts.append(f'<path d="M{x(tick)} {_TOP - 4}V{bottom}" stroke="#e4e4e4"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 15}" text-anchor="middle">{tick:.1f}&#215;</text>')
    for row, (name, cells) in enumerate(sorted(measured.items(), key=lambda item: -item[1][0].speed_up)):
        top = _TOP + _ROW * row
        parts.append(f'<text x="{_LEFT - 6}" y="{top + 13}" text-anchor="end">{escape(name)}</text>')
        for index, (cell, (_, _, colour)) in enumerate(zip(cells, _SERIES, strict=True)):
            (start, end), y = sorted((x(1), x(cell.speed_up))), top + _BAR * index
            parts.append(f'<path d="M{start} {y}H{end}v{_BAR}H{start}z" fill="{colour}"/>')
            parts.append(f'<text x="{end + 4}" y="{y + 8}" font-size="9">{cell.label}</text>')
    parts.append(f'<path d="M{x(1)} {_TOP - 4}V{bottom}" stroke="#444"/>')
    return "\n".join([*parts, "</svg>\n"])


def draw(page: Path = PAGE) -> None:
    """Writes speed.svg beside the page, if that has the table."""
    if measured := programs(page.read_text()):
        files.publish(str(page.with_name("speed.svg")), svg(measured).encode())


if __name__ == "__main__":
    draw()
