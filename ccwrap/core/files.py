"""Reading, hashing and atomic writing, with no import that would slow a compile."""

from __future__ import annotations

import os
from _blake2 import blake2b  # hashlib would load OpenSSL


def digest(*parts: str | bytes) -> str:
    """A hash of a sequence. Lengths are hashed too, so no two sequences share their bytes."""
    state = blake2b(digest_size=20)
    for part in parts:
        data = part if isinstance(part, bytes) else os.fsencode(part)
        state.update(len(data).to_bytes(8, "little"))
        state.update(data)
    return state.hexdigest()


def digest_of(path: str) -> str:
    """Of a file's bytes. Empty if it cannot be read."""
    state = blake2b(digest_size=20)
    try:
        with open(path, "rb", buffering=0) as file:
            while chunk := file.read(1 << 20):
                state.update(chunk)
    except OSError:
        return ""
    return state.hexdigest()


def signature(path: str) -> str:
    """Changes when the file is replaced or rewritten."""
    try:
        status = os.stat(path)
    except OSError:
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def write(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)


def publish(path: str, data: bytes, mode: int | None = None) -> None:
    """Replace `path` so that a reader sees all of the old content or all of the new."""
    temporary = os.path.join(os.path.dirname(path), f".ccwrap-{os.urandom(6).hex()}.tmp")
    try:
        write(temporary, data)
        if mode is not None:
            os.chmod(temporary, mode)
        os.replace(temporary, path)
    finally:
        if os.path.lexists(temporary):
            os.unlink(temporary)


def user_text(data: bytes) -> str:
    """Decode a file as editors save it: UTF-8 or UTF-16, with or without a mark, any line ends."""
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        text = data.decode("utf-16", "replace")
    else:
        text = data.decode("utf-8", "surrogateescape")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


class Scratch:
    """A private temporary folder that is removed on leaving the `with` block."""

    def __init__(self) -> None:
        for parent in (os.environ.get("TMPDIR") or "/tmp", "/tmp", "/var/tmp"):
            self.path = os.path.join(os.path.abspath(parent), f"ccwrap-{os.urandom(8).hex()}")
            try:
                os.mkdir(self.path, 0o700)
                return
            except OSError as error:
                failure = error
        raise failure

    def __truediv__(self, name: str) -> str:
        return os.path.join(self.path, name)

    def __enter__(self) -> Scratch:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            for folder, _folders, names in os.walk(self.path, topdown=False):
                for name in names:
                    os.unlink(os.path.join(folder, name))
                os.rmdir(folder)
        except OSError:
            pass
