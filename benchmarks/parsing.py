"""Parsing every module of a checkout of tlaplus/Examples, against tree-sitter-tlaplus.

Run as `python benchmarks/parsing.py CHECKOUT`, with the `bench` extra installed.
"""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import tree_sitter
import tree_sitter_tlaplus

from tlaconform.syntax.parser import parse_modules
from tlaconform.syntax.source import Source

_Text = TypeVar("_Text")


def measure(checkout: Path, repeats: int) -> tuple[float, float]:
    """The median CPU seconds that we take and that tree-sitter takes, with the files in memory."""
    sources = [Source.read(path) for path in sorted(checkout.rglob("*.tla"))]
    if not sources:
        raise SystemExit(f"{checkout} holds no .tla files")
    encoded = [source.text.encode() for source in sources]
    reference = tree_sitter.Parser(tree_sitter.Language(tree_sitter_tlaplus.language()))
    parse_modules(sources[0])  # loads the grammar, as the line above does
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(_seconds(parse_modules, sources))
        theirs.append(_seconds(reference.parse, encoded))
    return statistics.median(ours), statistics.median(theirs)


def _seconds(parse: Callable[[_Text], object], texts: Sequence[_Text]) -> float:
    start = time.process_time()
    for text in texts:
        parse(text)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    ours, theirs = measure(arguments.checkout, arguments.repeats)
    print(f"tlaconform {ours:.2f} s, tree-sitter-tlaplus {theirs:.2f} s: {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
