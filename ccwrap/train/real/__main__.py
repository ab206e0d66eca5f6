"""Rebuild the catalogue of real functions. A package's entries are kept once it is done, so a rerun resumes."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from ccwrap.core import toolchain
from ccwrap.core.errors import UserError
from ccwrap.train.real import catalogue, debian
from ccwrap.train.real.discovery import Discovery
from ccwrap.train.real.packages import PACKAGES, Package


def _discover(package: Package, tree: Path, clang: str) -> list[catalogue.Entry]:
    with tempfile.TemporaryDirectory(prefix="ccwrap-") as work:
        discovery = Discovery(toolchain.find(clang, False, work), package, tree, debian.version(tree), Path(work))
        entries = discovery.entries()
    print(f"{package.name}: {len(entries)} entries, {sum(entry.is_nested for entry in entries)} nested")
    for line in [*discovery.failures, *(f"{count} left out: {why}" for why, count in discovery.losses.most_common())]:
        print(f"  {line}")
    sys.stdout.flush()
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ccwrap.train.real", description=__doc__)
    parser.add_argument("packages", nargs="*", help="probe only these, afresh (default: all that are not yet done)")
    parser.add_argument("--clang", default="clang-19")
    parser.add_argument("--sources", type=Path, default=debian.SOURCES, help="where packages are unpacked")
    parser.add_argument("--parts", type=Path, default=debian.SOURCES.parent / "functions", help="one file a package")
    parser.add_argument("--output", type=Path, default=catalogue.PATH)
    options = parser.parse_args()
    for name in set(options.packages) - set(PACKAGES):
        parser.error(f"unknown package {name}; choose from {', '.join(PACKAGES)}")
    known = list(catalogue.read_as_written(options.output)) if options.output.exists() else []
    entries = []
    for name, package in PACKAGES.items():
        if options.packages and name not in options.packages:
            entries += [entry for entry in known if entry.package == name]
            continue
        tree = debian.fetch(name, options.sources)
        part = options.parts / f"{name}_{debian.version(tree)}.jsonl"
        if options.packages or not part.exists():
            catalogue.write(part, _discover(package, tree, options.clang))
        entries += catalogue.read_as_written(part)
    distinct: dict[tuple[str, int], catalogue.Entry] = {}
    for entry in entries:
        distinct.setdefault((entry.hash, entry.variant), entry)
    catalogue.write(options.output, distinct.values())
    print(f"{options.output}: {len(distinct)} entries")


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"ccwrap: {error}")
