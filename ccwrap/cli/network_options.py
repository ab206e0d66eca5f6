"""The options that `roofline` and `split` share."""

from __future__ import annotations

import argparse
import logging
import signal
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ccwrap.split.remote import Remote


def count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= 4096):
        raise argparse.ArgumentTypeError(f"{text!r} is no whole number from 1 to 4096")
    return int(text)


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=count, default=0, metavar="N", help="default: one for each core")


def add_token(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--token-file", type=Path, metavar="FILE", help="in place of the variable CCWRAP_TOKEN")


def add_trust(parser: argparse.ArgumentParser) -> None:
    add_token(parser)
    parser.add_argument("--ca-file", type=Path, metavar="FILE", help="the certificates to trust; it implies TLS")


def prepare() -> None:
    """A peer that dies must raise an error here, and not end this process."""
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    logging.basicConfig(format="ccwrap: %(message)s")
    logging.getLogger("ccwrap").setLevel(logging.INFO)
    logging.getLogger("urllib3").setLevel(logging.ERROR)


def remote(options: argparse.Namespace) -> Remote:
    from ccwrap.split import protocol
    from ccwrap.split.remote import Remote

    prepare()
    return Remote(options.server, protocol.token(path=options.token_file), options.ca_file)
