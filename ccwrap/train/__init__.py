"""Generate programs, measure labels, train and export. The only importer of torch."""

from importlib.util import find_spec

from ccwrap.errors import UserError


def require_extra(command: str) -> None:
    if missing := [name for name in ("torch", "onnx") if not find_spec(name)]:
        raise UserError(f"{command} needs {' and '.join(missing)}: pip install 'ccwrap[train]'")
