"""The sequences that the head for speed chooses from. Each is clang's own with one change.

A search finds sequences that win more on the function that it timed. But they differ from clang's in many ways at
once, so their effect on another function cannot be told from its graph.
"""

from __future__ import annotations

from ccwrap.core import passes


def _variant(before: str = "", without: str = "", after: str = "") -> tuple[str, ...]:
    return (*before.split(), *(name for name in passes.DEFAULT if name not in without.split()), *after.split())


SEQUENCES = (
    _variant("unswitch simplifycfg licm instcombine simplifycfg"),
    _variant("loop-unroll instcombine early-cse gvn licm instcombine simplifycfg"),
    _variant("loop-unroll-short instcombine simplifycfg licm"),
    _variant(after="gvn"),
    _variant("slp-vectorizer"),
    _variant(without="slp-vectorizer"),
    _variant("simplifycfg-select"),
    _variant(without="instcombine vector-combine"),
)
