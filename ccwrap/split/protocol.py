"""What a device and a server agree on. docs/split.md describes the routes."""

from __future__ import annotations

import os
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.errors import UserError

STATUS, PING, TASK = "/v1/status", "/v1/ping", "/v1/models/{hash}/cuts/{cut}"
HELD = "Ccwrap-Held-Seconds"  # from the last byte of a task to its reply
COMPUTED = "Ccwrap-Compute-Seconds"  # of those, without queueing and loading
MOST_PING = 8 << 20  # bytes
TOKEN_VARIABLE = "CCWRAP_TOKEN"


def token(given: str | None = None, path: Path | None = None) -> str:
    """The one that is given, or else the file's, or else the variable's. It may be empty."""
    if given is None:
        given = files.user_text(path.read_bytes()) if path else os.environ.get(TOKEN_VARIABLE, "")
    found = given.strip()
    if (path and not found) or not (found.isascii() and found.isprintable()):
        raise UserError(f"{path or 'the token'} must be one line of ASCII, as `openssl rand -hex 24` prints")
    return found
