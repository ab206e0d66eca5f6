"""Write entries into ccwrap.lock, and tell which of its entries are stale."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import tomlkit

from ccwrap.core import files, lock
from ccwrap.core.lock import Entry, FileEntry, Lock
from ccwrap.tune.build import Build, Compile

AnyEntry = Entry | FileEntry
_HEAD = f"# Plans for ccwrap, written by `ccwrap tune`. Commit this file.\nversion = {lock.VERSION}"


def read(path: Path) -> Lock:
    return lock.read(str(path)) if path.exists() else Lock(str(path))


def governing(locked: Lock, owner: Compile, name: str, function_hash: str, for_size: bool) -> Entry | None:
    """The entry that today's build gives this function."""
    entry = locked.find(owner.source, name, function_hash, owner.toolchain.version, for_size)
    return entry if entry and not entry.staleness(function_hash, owner.toolchain.version) else None


def _item(value: object) -> object:
    """A loop's table stays on one line, and so under its function's heading."""
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return value
    rows = tomlkit.array().multiline(len(value) > 1)
    for each in value:
        (row := tomlkit.inline_table()).update(each)
        rows.append(row)
    return rows


def _block(entry: AnyEntry) -> str:
    data = entry.plan.to_data()
    if isinstance(entry, FileEntry):
        heading, keys = "file", {"name": entry.file, "hash": entry.hash, "compiler": entry.compiler}
        data = {"steps": data["steps"], "functions": dict(sorted(data["functions"].items()))}
    else:
        heading, keys = "function", {key: getattr(entry, key) for key in lock.SELECTORS}
    table = {key: _item(value) for key, value in (keys | data).items() if value not in ("", [])}
    return tomlkit.dumps({heading: [table]}).strip()


def text_of(entries: Sequence[Entry]) -> str:
    return "\n\n".join([_HEAD, *map(_block, sorted(entries, key=lambda entry: entry.key))]) + "\n"


def update(path: Path, added: Sequence[AnyEntry], removed: Collection[AnyEntry]) -> None:
    """An entry that stays keeps its own text and the comments above it."""
    locked = read(path)
    entries: list[AnyEntry] = [*locked.entries, *locked.files]
    entries.sort(key=lambda entry: entry.line)
    lines = files.user_text(path.read_bytes()).split("\n") if path.exists() else [_HEAD]
    starts = [index for index, line in enumerate(lines) if lock.HEADING.match(line) or lock.FILE_HEADING.match(line)]
    if len(starts) != len(entries):  # they were written as one inline list
        lines, starts = [_HEAD], []
    for position in range(len(starts)):
        while starts[position] and lines[starts[position] - 1].lstrip().startswith("#"):
            starts[position] -= 1
    head, *texts = ("\n".join(lines[a:b]).strip("\n") for a, b in zip([0, *starts], [*starts, None], strict=True))
    gone = {entry.key for entry in removed}
    blocks = {e.key: text for e, text in zip(entries, texts or map(_block, entries), strict=True) if e.key not in gone}
    blocks |= {entry.key: _block(entry) for entry in added}
    text = "\n\n".join(filter(None, [head, *(blocks[key] for key in sorted(blocks))])) + "\n"
    before, mode = (path.read_bytes(), path.stat().st_mode) if path.exists() else (b"", None)
    text = text.replace("\n", "\r\n") if b"\r\n" in before else text
    files.publish(os.path.realpath(path), text.encode(errors="surrogateescape"), mode)


def _judged(locked: Lock, build: Build) -> Iterator[tuple[AnyEntry, bool, str]]:
    """Each entry that holds for no function of this build, whether it is stale, and why."""
    entries: list[AnyEntry] = [*locked.entries, *locked.files]
    for entry in entries:
        owners = [
            each
            for each in build.compiles.values()
            if entry.file in ("", each.source) or (each.is_linked and not each.source)
        ]
        if isinstance(entry, FileEntry):
            hashes = {owner: owner.read().hash for owner in owners}
        else:
            hashes = {owner: owner.module.functions[entry.name].hash for owner in owners if entry.name in owner.names}
        reasons = {entry.staleness(digest, owner.toolchain.version) for owner, digest in hashes.items()}
        if reasons:
            yield from [] if "" in reasons else [(entry, True, min(reasons))]
        elif owners:
            yield entry, bool(entry.hash), "the function is gone, or is inlined everywhere"
        elif (build.tree.root / entry.file).exists():
            yield entry, False, "this build does not compile its file with -O2, -O3, -Os or -Oz"
        else:
            yield entry, bool(entry.hash), "its file is gone"


def stale(locked: Lock, build: Build) -> dict[AnyEntry, str]:
    return {entry: why for entry, is_stale, why in _judged(locked, build) if is_stale}


def unused(locked: Lock, build: Build) -> dict[AnyEntry, str]:
    """The entries that may serve another build: one without a hash, or for a file that this build leaves out."""
    return {entry: why for entry, is_stale, why in _judged(locked, build) if not is_stale}
