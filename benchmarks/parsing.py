"""Parsing every module of a checkout of tlaplus/Examples, against tree-sitter-tlaplus.

Run as `python benchmarks/parsing.py CHECKOUT`, with the `bench` extra installed.
"""

from __future__ import annotations

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tlaconform.syntax.parser import parse_modules
from tlaconform.syntax.printer import print_module
from tlaconform.syntax.source import Source

_Text = TypeVar("_Text")


def measure(checkout: Path, repeats: int = 3) -> tuple[float, float]:
    """The median CPU seconds that we take and that tree-sitter takes, with the files in memory."""
    import tree_sitter
    import tree_sitter_tlaplus

    sources = _read(checkout)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        reference = tree_sitter.Parser(tree_sitter.Language(tree_sitter_tlaplus.language()))
    parse_modules(sources[0])  # loads the grammar, as the line above does
    ours, theirs = [0.0] * repeats, [0.0] * repeats
    for repeat in range(repeats):
        for source in sources:  # in turns, so that a busy moment slows both
            ours[repeat] += _seconds(parse_modules, source)
            theirs[repeat] += _seconds(reference.parse, source.text.encode())
    return statistics.median(ours), statistics.median(theirs)


def check_round_trips(checkout: Path) -> int:
    """The number of files, if each of their modules is printed as text that parses back to it."""
    sources = _read(checkout)
    for source in sources:
        for module in parse_modules(source):
            if parse_modules(Source(source.name, print_module(module))) != [module]:
                raise SystemExit(f"printing changes module {module.name} of {source.name}")
    return len(sources)


def _read(checkout: Path) -> list[Source]:
    sources = [Source.read(path) for path in sorted(checkout.rglob("*.tla"))]
    if not sources:
        raise SystemExit(f"{checkout} holds no .tla files")
    return sources


def _seconds(parse: Callable[[_Text], object], text: _Text) -> float:
    start = time.process_time()
    parse(text)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{check_round_trips(arguments.checkout)} files parse, and parse back once printed")
    ours, theirs = measure(arguments.checkout, arguments.repeats)
    print(f"tlaconform {ours:.2f} s, tree-sitter-tlaplus {theirs:.2f} s: {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
