"""Show each setting and where it came from.

example: CCWRAP_MAXSIZE=1G ccwrap config
"""

from __future__ import annotations

import argparse

from ccwrap.core.config import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(options: argparse.Namespace) -> int:
    settings = Settings()
    for key, (_, origin) in settings.given.items():
        value = getattr(settings, key)
        shown = "(not set)" if value in ("", None) else str(value).lower() if isinstance(value, bool) else value
        print(f"{f'{key} = {shown}':48}  # {origin}")
    return 0
