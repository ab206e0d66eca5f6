"""Fit the simulated GPU's launch and transfer costs to half the machines of ELEGANT's timings, and check the rest.

The file is `ocludify_ML_gnns/results/final_gpu.csv` of github.com/elegant-h2020/ELEGANT-Planner (Apache-2.0).
"""

from __future__ import annotations

import argparse
import csv
import statistics
from pathlib import Path

from ccwrap.train.kernels import simulated

_FITTED = ("gold2", "dungani")


def _bytes(row: dict[str, str]) -> float:
    return float(row["input_bytes"]) + float(row["output_bytes"])


def _launch(rows: list[dict[str, str]]) -> float:
    """The shortest tenth of the kernels do next to nothing. The file's times are taken to be milliseconds."""
    return statistics.quantiles((float(row["device_mean"]) / 1000 for row in rows), n=10)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    rows = list(csv.DictReader(parser.parse_args().file.read_text().splitlines()))
    seen = [row for row in rows if row["machine"] in _FITTED]
    slope, fixed = statistics.linear_regression(
        list(map(_bytes, seen)), [float(r["transfer_mean"]) / 1000 for r in seen]
    )
    print(f"Fitted: LAUNCH = {_launch(seen):.2g}, TRANSFER = {fixed:.2g}, LINK = {1 / slope:.2g}\n")
    print(
        "| GPU | Fitted to | Launch, simulated over real | Transfer, likewise: median | Within 1.5x |\n"
        + "|---" * 5
        + "|"
    )
    for name in dict.fromkeys(row["device"] for row in rows):
        own = [row for row in rows if row["device"] == name]
        ratios = [1000 * (simulated.TRANSFER + _bytes(r) / simulated.LINK) / float(r["transfer_mean"]) for r in own]
        near = statistics.fmean(1 / 1.5 < each < 1.5 for each in ratios)
        cells = f"{simulated.LAUNCH / _launch(own):.2f} | {statistics.median(ratios):.2f} | {near:.0%}"
        print(f"| {name} | {'yes' if own[0]['machine'] in _FITTED else 'no'} | {cells} |")


if __name__ == "__main__":
    main()
