"""Checksummed entries under one size limit. A failure to read is a miss, and a failure to write is ignored."""

from __future__ import annotations

import os
import time

from ccwrap.core import files

_BLOCK = 4096
_CHECKSUM = len(files.digest())
_KEEP = 0.9  # of the limit, so that the next entry does not start another scan


class Store:
    def __init__(self, cache_dir: str, limit: int) -> None:
        self.folder = cache_dir and os.path.join(cache_dir, "entries")
        self.limit = limit
        # Its length counts the blocks in use. Appending is atomic, so writers need no lock.
        self._ledger = os.path.join(cache_dir, "ledger")

    def _path(self, key: str) -> str:
        return os.path.join(self.folder, key[:2], key[2:])

    def get(self, key: str) -> bytes | None:
        try:
            entry = files.read(self._path(key)) if self.folder else b""
        except OSError:
            return None
        payload = entry[_CHECKSUM:]
        if entry[:_CHECKSUM] != files.digest(key, payload).encode():
            return None
        try:
            os.utime(self._path(key))
        except OSError:
            pass
        return payload

    def put(self, key: str, payload: bytes) -> None:
        entry = files.digest(key, payload).encode() + payload
        if not self.folder or len(entry) > self.limit:
            return
        try:
            os.makedirs(os.path.dirname(self._path(key)), exist_ok=True)
            with open(self._ledger, "ab", buffering=0) as ledger:
                ledger.write(bytes(_blocks(len(entry))))
                used = ledger.tell() * _BLOCK
            files.publish(self._path(key), entry)
            if used > self.limit:
                self.trim(int(self.limit * _KEEP), wait=False)
        except OSError:
            pass

    def entries(self) -> list[tuple[float, int, str]]:
        """The time of last use, the size on disk and the path of each file, oldest first."""
        found = []
        for folder, _, names in os.walk(self.folder):
            for path in (os.path.join(folder, name) for name in names):
                try:
                    status = os.stat(path)
                except OSError:
                    continue
                found.append((status.st_mtime, _blocks(status.st_size) * _BLOCK, path))
        return sorted(found)

    def trim(self, size: int, wait: bool = True) -> None:
        """Remove the least recently used entries until the rest fit in `size` bytes."""
        from filelock import FileLock

        # Timeout, when another process is already trimming, is an OSError.
        with FileLock(self._ledger + ".lock", timeout=-1 if wait else 0), open(self._ledger, "ab") as ledger:
            counted = ledger.tell()
            entries = self.entries()
            used = sum(entry[1] for entry in entries)
            for last_use, length, path in entries:
                abandoned = path.endswith(".tmp") and last_use < time.time() - 3600
                if used > size or abandoned:
                    try:
                        os.unlink(path)
                    except FileNotFoundError:  # a temporary file that its writer has just renamed
                        pass
                    used -= length
            ledger.truncate(used // _BLOCK + os.path.getsize(self._ledger) - counted)


def _blocks(length: int) -> int:
    return -(-length // _BLOCK)
