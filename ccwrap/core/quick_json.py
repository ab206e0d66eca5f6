"""JSON by the standard library's own C code. Importing `json` would import `re`, which a compile has no time for."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Rules:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_float, parse_int, parse_constant = float, int, float


_scan: Any = _json.make_scanner(_Rules)  # type: ignore[arg-type]
_encode = _json.make_encoder(None, list, _json.encode_basestring_ascii, None, ": ", ", ", False, False, False)


def loads(text: bytes) -> Any:
    """Raises ValueError."""
    try:
        return _scan(text.decode(), 0)[0]
    except (StopIteration, SystemError):  # the second where `json`, which holds its error, has not been imported
        raise ValueError("it is not JSON") from None


def dumps(data: object) -> str:
    return "".join(_encode(data, 0))
