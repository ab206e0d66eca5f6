"""The message for a feature whose packages were not installed."""

from importlib.util import find_spec

from ccwrap.errors import UserError


def require(feature: str, extra: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise UserError(f"{feature} needs {' and '.join(missing)}: pip install 'ccwrap[{extra}]'")
