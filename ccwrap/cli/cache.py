"""Remove all cached objects and plans.

example: ccwrap cache clear
"""

from __future__ import annotations

import argparse

from ccwrap.core.config import Settings
from ccwrap.core.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["clear"])


def run(options: argparse.Namespace) -> int:
    settings = Settings()
    store = Store(settings.dir, settings.maxsize)
    if entries := store.entries():
        store.trim(0)
    print(f"removed {len(entries)} entries, {sum(entry[1] for entry in entries) / 2**20:.1f} MiB")
    return 0
