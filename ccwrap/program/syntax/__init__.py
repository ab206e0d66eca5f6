"""The AST view of a function: the source loops behind its IR loops, as a graph free of names."""

from ccwrap.program.syntax.graph import EDGE_TYPES, MAX_NODES, RELATIONS, SCHEMA, SyntaxGraph
from ccwrap.program.syntax.replay import located
from ccwrap.program.syntax.sites import describe_loops
from ccwrap.program.syntax.source import Source

__all__ = ["EDGE_TYPES", "MAX_NODES", "RELATIONS", "SCHEMA", "Source", "SyntaxGraph", "describe_loops", "located"]
