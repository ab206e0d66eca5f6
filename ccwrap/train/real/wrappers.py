"""The files of our own through which a package's file is compiled."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from ccwrap.core import files
from ccwrap.train.real.packages import Package

KEPT = "ccwrap_kept"
_LENIENT = ("-w", "-Wno-implicit-function-declaration", "-Wno-int-conversion", "-DNDEBUG")


def is_cxx(file: str) -> bool:
    return not file.endswith(".c")


def _publish(path: Path, text: str) -> Path:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.publish(str(path), text.encode())
    return path


def headers(package: Package, folder: Path) -> Path:
    """Write those that stand in for the ones which the package's own configuration would make."""
    for name, text in package.headers.items():
        _publish(folder / name, text)
    return folder


def flags(package: Package, tree: Path, work: Path) -> tuple[str, ...]:
    """Also writes the package's headers."""
    own = headers(package, work.absolute() / package.name / "include")
    includes = [own, *(tree / folder for folder in package.includes)]
    return (*_LENIENT, *(f"-I{folder}" for folder in includes), *package.flags)


def wrapper(
    package: Package, tree: Path, file: str, work: Path, kept: Sequence[str] = (), absent: Sequence[str] = ()
) -> Path:
    """Includes the file. The `kept` static functions keep their signatures, and the `absent` symbols need not link."""
    companions = [name for pattern, names in package.companions.items() if fnmatch(file, pattern) for name in names]
    lines = [f'#include "{tree / name}"' for name in dict.fromkeys([file, *companions])]
    if kept:
        lines.append(f"void *{KEPT}[] = {{{', '.join(f'(void *)&{name}' for name in kept)}}};")
    lines += [f'__asm__(".weak {symbol}");' for symbol in absent]
    text = "\n".join(lines) + "\n"
    name = f"{Path(file).stem}-{files.digest(text)[:12]}{'.cpp' if is_cxx(file) else '.c'}"
    return _publish(work.absolute() / package.name / name, text)
