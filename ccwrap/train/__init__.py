"""Generate programs, measure labels, train and export. The only importer of torch."""

from collections.abc import Iterator
from contextlib import contextmanager

from ccwrap.core import extras
from ccwrap.core.errors import UserError


def require_extra(command: str) -> None:
    extras.require(command, "train", "torch", "onnx")


@contextmanager
def as_program() -> Iterator[None]:
    """For `python -m`: what the user must mend ends the program with a message, and no traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        raise SystemExit(str(error)) from None
