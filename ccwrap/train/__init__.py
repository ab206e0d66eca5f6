"""Generate programs, measure labels, train and export. The only importer of torch."""

from ccwrap import extras


def require_extra(command: str) -> None:
    extras.require(command, "train", "torch", "onnx")
