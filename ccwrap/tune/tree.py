"""The private copy of the user's tree, in which tune builds and runs.

The tree's own path is replaced in text files, links, variables and the commands, so a configured CMake folder does not
lead back. Sources are touched, so a plain `make` rebuilds them. A compile that would still write into the user's tree
is refused.
"""

from __future__ import annotations

import io
import os
import re
import shutil
import tarfile
from collections.abc import Collection, Iterator
from pathlib import Path

from ccwrap.driver.command import SOURCE_SUFFIXES

_MAX_RELOCATED_BYTES = 16 << 20


def spellings(root: Path) -> tuple[str, ...]:
    """The tree's real path; then through the link that the shell took, if any, and from the home folder."""
    logical = Path(os.environ.get("PWD", root))
    same = [str(path) for path in (logical, *logical.parents) if path.is_absolute() and path.resolve() == root]
    home = Path(os.environ.get("HOME") or "/").resolve()
    if home in root.parents and home != Path("/"):
        same += [f"{name}/{root.relative_to(home)}" for name in ("~", "$HOME", "${HOME}")]
    return tuple(dict.fromkeys([str(root), *same]))


def _walk(root: Path, skipped: Collection[Path] = ()) -> Iterator[Path]:
    for path in sorted(root.iterdir()) if os.access(root, os.R_OK | os.X_OK) else ():
        if path not in skipped:
            yield path
            if path.is_dir() and not path.is_symlink():
                yield from _walk(path, skipped)


def remove(folder: Path) -> None:
    """Moved away first, since a build that outlived a killed tune may still be writing in it."""
    if folder.exists():
        folder.rename(folder.with_name(f"removed-{os.urandom(4).hex()}"))
    for doomed in folder.parent.glob("removed-*"):
        shutil.rmtree(doomed, ignore_errors=True)


def pack(root: Path, skipped: Collection[Path]) -> bytes:
    """For a machine that does not share this one's disk. Links that leave the tree are followed."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for path in _walk(root, [*skipped, root / ".git" / "objects"]):
            leaves = path.is_symlink() and path.exists() and not path.resolve().is_relative_to(root)
            if os.access(path, os.R_OK):
                archive.add(path.resolve() if leaves else path, str(path.relative_to(root)), recursive=leaves)
    return buffer.getvalue()


class Tree:
    """Wherever the original's path is written, in a file, link, command or variable, the copy's takes its place.

    Otherwise a configured build folder would lead the build back into the user's tree.
    """

    def __init__(self, original: tuple[str, ...], parent: Path) -> None:
        self.original = Path(original[0])
        self.root = parent / (self.original.name or "root")
        self.root.mkdir(parents=True)
        self.is_remote = False
        # A space is escaped in one way for Ninja, and in another for make and the shell.
        self._moved = {
            path.replace(" ", space): str(self.root).replace(" ", space)
            for space in ("$ ", "\\ ", " ")
            for path in original
        }
        either = "|".join(map(re.escape, sorted(self._moved, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?:(?<![\w./-])|(?<=-[A-Z]))(?:{either})(?![\w.+-])")

    def relocated(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._moved[match[0]], text)

    def copy(self, skipped: Collection[Path], touch: bool = True) -> None:
        history = self.original / ".git" / "objects"  # large, and only ever read by a build
        for path in _walk(self.original, [*skipped, history]):
            copy = self.root / path.relative_to(self.original)
            if path.is_symlink():
                copy.symlink_to(os.readlink(path) if path.resolve().is_relative_to(self.original) else path.resolve())
            elif path.is_dir():
                copy.mkdir()
            elif path.is_file() and os.access(path, os.R_OK):
                shutil.copy2(path, copy)
        if history.is_dir():
            (self.root / ".git" / "objects").symlink_to(history)
        for sibling in self.original.parent.glob("*"):  # so that ../data is still found
            if sibling != self.original:
                (self.root.parent / sibling.name).symlink_to(sibling)
        self._adapt(touch)

    def unpack(self, packed: bytes) -> None:
        self.is_remote = True
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extraction_filter = getattr(tarfile, "tar_filter", None)
            archive.extractall(self.root)
        self._adapt(True)

    def _adapt(self, touch: bool) -> None:
        for path in _walk(self.root):
            if path.is_symlink():
                if (target := self.relocated(os.readlink(path))) != os.readlink(path) and ".git" not in path.parts:
                    path.unlink()
                    path.symlink_to(target)
            elif path.suffix in SOURCE_SUFFIXES and path.is_file():
                if touch:  # so that an incremental build compiles it
                    path.touch()
            elif path.is_file() and (status := path.stat()).st_size <= _MAX_RELOCATED_BYTES:
                text = os.fsdecode(path.read_bytes())
                if "\0" not in text and (moved := self.relocated(text)) != text:
                    path.chmod(status.st_mode | 0o200)
                    path.write_bytes(os.fsencode(moved))
                    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def files(self) -> Iterator[Path]:
        return (path for path in _walk(self.root) if path.is_file() and not path.is_symlink())
