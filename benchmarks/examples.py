"""Tracing the small models of a checkout of tlaplus/Examples, against their published counts.

Run as `python benchmarks/examples.py CHECKOUT`. With `--against-checker`, each graph must also be
the one that TLC's own model checker gives. Other options, such as `--library`, go to `trace`.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tlaconform.explore.states import checkers_graph
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.syntax.config import parse_config
from tlaconform.syntax.source import Source
from tlaconform.traces.format import dump_trace, load_trace, read_trace_text

MAX_STATES = 100_000
SECONDS = 90
ENOUGH = 70


class Example(NamedTuple):
    spec: Path
    config: Path
    states: int


def examples(checkout: Path) -> Iterator[Example]:
    """The successful exhaustive models that have states, but no symmetry or view."""
    for manifest in sorted(checkout.rglob("manifest.json")):
        for module in json.loads(manifest.read_text(encoding="utf-8")).get("modules", ()):
            for model in module["models"]:
                states, config = model.get("distinctStates", 0), checkout / model["path"]
                if (
                    (model["mode"], model["result"]) == ("exhaustive search", "success")
                    and 0 < states <= MAX_STATES
                    and not {"SYMMETRY", "VIEW"} & parse_config(Source.read(config)).sections.keys()
                ):
                    yield Example(checkout / module["path"], config, states)


def trace(example: Example, options: Sequence[str], against_checker: bool) -> tuple[str, str]:
    """`right`, `wrong`, `refused` with a message or `broken` without one, and the particulars."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-m", "tlaconform", "trace", str(example.spec)]
        command += ["--config", str(example.config), "-o", str(Path(folder, "trace.json"))]
        command += ["--json", str(report), "--no-cache", "--timeout", str(SECONDS), *options]
        start = time.monotonic()
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if not report.exists():
            return "broken", f"exit {done.returncode}: {done.stderr.strip()[-300:]}"
        (suite,) = json.loads(report.read_text(encoding="utf-8"))["suites"]
        seconds = time.monotonic() - start
        if suite["errors"]:
            return "refused", suite["errors"][0]["message"]
        if against_checker and not is_checkers_graph(example, Path(folder, "trace.json")):
            return "wrong", "TLC's own model checker gives another graph"
    if suite["states"] != example.states:
        return "wrong", f"{suite['states']} states, published {example.states}"
    verdict = "right" if seconds <= SECONDS else "late"
    return verdict, f"{suite['states']} states, {suite['transitions']} transitions"


def is_checkers_graph(example: Example, trace: Path) -> bool:
    """Whether the trace is what the checker finds: the same states, calls and edges, in order."""
    graph = load_trace(trace.name, read_trace_text(trace))
    other = checkers_graph(Model(Settings(spec=example.spec, config=example.config)), True)
    other.origin = replace(graph.origin, extent=other.origin.extent)
    return dump_trace(other) == dump_trace(graph)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--against-checker", action="store_true")
    arguments, options = parser.parse_known_args()
    totals: Counter[str] = Counter()
    for example in examples(arguments.checkout):
        start = time.monotonic()
        verdict, particulars = trace(example, options, arguments.against_checker)
        totals[verdict] += 1
        name = example.config.relative_to(arguments.checkout / "specifications").as_posix()
        print(f"{verdict:8}{time.monotonic() - start:5.1f} s  {name}: {particulars}", flush=True)
    counts = (f"{totals[each]} {each}" for each in ("right", "wrong", "late", "refused", "broken"))
    print(f"{totals.total()} models: {', '.join(counts)}")
    return int(bool(totals["wrong"] or totals["broken"]) or totals["right"] < ENOUGH)


if __name__ == "__main__":
    sys.exit(main())
