"""How long and deep a spec may be, and room on Python's stack for whatever is let through."""

from __future__ import annotations

import sys

from tlaconform.syntax.tokens import Fault
from tlaconform.syntax.tree import Node, children

MAX_DEPTH = 500
MAX_DIGITS = 1000
MAX_MODULES = 1000
MAX_TOKENS = 500_000

_FRAMES_PER_LEVEL = 10
_SHALLOW = 80  # a walk of such a tree fits in Python's default recursion limit


def too_deep(offset: int) -> Fault:
    return Fault(
        offset,
        f"this nests deeper than the limit of {MAX_DEPTH} levels",
        "give a part of the expression a definition of its own",
    )


def check_depth(root: Node) -> None:
    """Refuse a tree that is too deep, and make sure that any other can be walked recursively."""
    depth = 0
    level = [root]
    while level:
        depth += 1
        if depth > MAX_DEPTH:
            raise too_deep(level[0].span.start)
        # Each level takes a character or more, so a short node has nothing deep under it.
        level = [
            child
            for parent in level
            for child in children(parent)
            if depth + child.span.end - child.span.start > _SHALLOW
        ]
    if depth > _SHALLOW:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + depth * _FRAMES_PER_LEVEL))
