"""The graph that a model reads of a function, for Graphviz."""

from __future__ import annotations

import json
from collections.abc import Sequence

from ccwrap.program.views import View

_COLOURS = ("gray", "black", "red", "blue", "darkgreen", "orange")


def text(name: str, view: View, relations: Sequence[str]) -> str:
    """Without the reverse edges. A loop's node is a box with its number."""
    loops = {int(node): number for number, node in enumerate(view.anchors)}
    lines = [f"digraph {json.dumps(name)} {{"]
    for node, token in enumerate(view.tokens):
        label, shape = (f"{token} {loops[node]}", "box") if node in loops else (token, "ellipse")
        lines.append(f"  n{node} [label={json.dumps(label)}, shape={shape}];")
    for source, target, kind in view.edges[view.edges[:, 2] < len(relations)]:
        lines.append(f"  n{source} -> n{target} [label={relations[kind]}, color={_COLOURS[kind]}];")
    return "\n".join([*lines, "}"])
