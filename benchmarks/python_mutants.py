"""How many of mutmut's changes to python_impl/ the recorded suites catch, with no other test.

Run as `python benchmarks/python_mutants.py [PATH...]`, with the `mutants` extra installed, on a
system that can fork. A PATH is a package or a file of python_impl/, such as `setup/engine.py`.
Packages without a recorded suite are left out: most of them drive other people's code.

mutmut makes the mutants and this script runs them, so that each trace is read only once. It adds
what `mutmut run` cannot switch at run time: decorated functions, and the games' constants.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import difflib
import gc
import multiprocessing
import resource
import shutil
import signal
import sys
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

import libcst
from mutmut.mutation.file_mutation import MutationVisitor
from mutmut.mutation.mutators import mutation_operators
from mutmut.mutation.pragma_handling import get_ignored_lines

from tlaconform.checking.check import Options, check_behaviour
from tlaconform.project.suite import Suite, load_suites
from tlaconform.traces.format import Behaviour
from tlaconform.validation.recorded import load_recorded

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "python_impl"
EQUIVALENT = Path(__file__).with_name("python_mutants.toml")
BINDINGS = ("driver.py", "operators.py")
TARGET = 0.95
CPU_SECONDS = 120
OUTCOMES = ("mismatch", "error", "no import", "wording", "equivalent", "missed")

_T = TypeVar("_T")
Line = tuple[str, int]


@dataclass(frozen=True)
class Mutant:
    file: Path
    line: int
    original: str
    changed: str

    @property
    def label(self) -> str:
        """The lines that it changes, which is how the list of equivalent mutants names it."""
        old, new = self.original.splitlines(), self.changed.splitlines()
        _, _, *changes = difflib.unified_diff(old, new, n=0)
        added, removed = ([c[1:].strip() for c in changes if c[0] == sign] for sign in "+-")
        return " ".join(added or ["without", *removed])

    @property
    def changes_only_wording(self) -> bool:
        return _without_messages(self.original) == _without_messages(self.changed)


class _Visitor(MutationVisitor):
    def _skip_node_and_children(self, node: libcst.CSTNode) -> bool:
        return not isinstance(node, libcst.FunctionDef) and super()._skip_node_and_children(node)


def mutants_of(file: Path) -> Iterator[Mutant]:
    text = file.read_text(encoding="utf-8")
    wrapper = libcst.MetadataWrapper(libcst.parse_module(text))
    visitor = _Visitor(mutation_operators, get_ignored_lines(str(file), text, wrapper))
    module = wrapper.visit(visitor)
    for each in visitor.mutations:
        # The top level of a binding says what to compare, not what the game does.
        if isinstance(each.contained_by_top_level_function, libcst.FunctionDef) or (
            file.name not in BINDINGS
        ):
            changed = module.deep_replace(each.original_node, each.mutated_node).code
            yield Mutant(file, each.source_span.start_line, text, changed)


def _without_messages(text: str) -> str:
    module = ast.parse(text)
    for node in ast.walk(module):
        match node:
            case ast.Raise(exc=ast.Call(args=[_]) as call) | (
                ast.Call(func=ast.Name("require"), args=[_, _]) as call
            ):
                call.args[-1] = ast.Constant("")
    return ast.dump(module)


def _statement_lines(mutant: Mutant) -> set[Line]:
    """The lines of the innermost statement that holds the change."""
    statements = (n for n in ast.walk(ast.parse(mutant.original)) if isinstance(n, ast.stmt))
    spans = (range(n.lineno, (n.end_lineno or n.lineno) + 1) for n in statements)
    innermost = min((span for span in spans if mutant.line in span), key=len)
    return {(str(mutant.file), line) for line in innermost}


def _forked(work: Callable[[], _T]) -> _T | None:
    """The result from a fresh process, which imports the code anew; None if it hangs."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def child() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, 2 * CPU_SECONDS))
        theirs.send(work())

    process = context.Process(target=child)
    process.start()
    theirs.close()
    result = None
    with contextlib.suppress(EOFError):
        result = ours.recv()
    process.join()
    if process.exitcode not in (0, -signal.SIGXCPU):
        raise SystemExit(f"a run ended with {process.exitcode}, which says nothing of the mutant")
    return result


class Trial:
    """A suite with its trace, and the lines that it runs."""

    def __init__(self, suite: Suite) -> None:
        assert suite.trace
        self.suite = suite
        self.behaviour: Behaviour = load_recorded(suite.trace, None)
        profile = _forked(self._profile)
        if profile is None:
            raise SystemExit(f"{suite.name} does not pass as it is")
        self.seconds, self.lines = profile

    def outcome(self) -> str | None:
        """None if the code agrees."""
        result = check_behaviour(self.suite, self.behaviour, Options(jobs=0, fail_fast=True))
        if any(error.message.startswith("cannot import") for error in result.errors):
            return "no import"
        return {"agree": None, "disagree": "mismatch", "error": "error"}[result.verdict]

    def _profile(self) -> tuple[float, set[Line]] | None:
        lines: set[Line] = set()
        root, start = str(self.suite.root), time.process_time()

        def trace(frame: FrameType, event: str, _: object) -> Any:
            if not frame.f_code.co_filename.startswith(root):
                return None
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return trace

        sys.settrace(trace)
        return None if self.outcome() else (time.process_time() - start, lines)


def judged(mutant: Mutant, trials: list[Trial]) -> str:
    """The first of the suites to fail decides. One that never runs the change is not asked."""
    lines = _statement_lines(mutant)
    outcomes = (trial.outcome() for trial in trials if trial.lines & lines)
    mutant.file.write_text(mutant.changed, encoding="utf-8")
    try:
        outcome = _forked(lambda: next(filter(None, outcomes), "missed")) or "error"
    finally:
        mutant.file.write_text(mutant.original, encoding="utf-8")
    return "wording" if outcome == "missed" and mutant.changes_only_wording else outcome


def measure(scratch: Path, paths: list[str]) -> dict[str, Counter[str]]:
    """The outcomes in each system. Each miss, and each listed mutant that is none, is printed."""
    code = shutil.copytree(ROOT / PACKAGE, scratch / PACKAGE, ignore=lambda *_: ["__pycache__"])
    (scratch / "setup.cfg").write_text(f"[mutmut]\nsource_paths={PACKAGE}\n", encoding="utf-8")
    suites = [replace(each, root=scratch) for each in load_suites(project=ROOT / "pyproject.toml")]
    listed = tomllib.loads(EQUIVALENT.read_text(encoding="utf-8"))
    trials: dict[str, list[Trial]] = {}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for file in sorted(code.glob("*/*.py")):
        system, name = file.parent.name, file.relative_to(code).as_posix()
        own = [each for each in suites if each.trace and each.name.startswith(f"{system}-")]
        if not own or (paths and not any(Path(name).is_relative_to(path) for path in paths)):
            continue
        if system not in trials:
            trials[system] = sorted(map(Trial, own), key=lambda trial: trial.seconds)
            gc.freeze()
        unused = dict(listed.get(name, {}))
        for mutant in mutants_of(file):
            outcome = judged(mutant, trials[system])
            if outcome == "missed" and unused.pop(mutant.label, None):
                outcome = "equivalent"
            elif outcome == "missed":
                print(f"missed {name}:{mutant.line}: {mutant.label}", flush=True)
            counts[system][outcome] += 1
        for label in unused:
            print(f"listed in {EQUIVALENT.name}, but no survivor: {name}: {label}", flush=True)
    return counts


def shares(count: Counter[str]) -> tuple[float, float]:
    """Caught: of all that can be imported, and of those that change behaviour."""
    caught = count["mismatch"] + count["error"]
    return caught / (count.total() - count["no import"]), caught / (caught + count["missed"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", metavar="PATH")
    paths = parser.parse_args().paths
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        counts = measure(Path(scratch).resolve(), paths)
    if not counts:
        raise SystemExit(f"{PACKAGE}/ has no mutants under {', '.join(paths)}")
    counts["all"] = sum(counts.values(), Counter())
    print("".join(f"{word:>12}" for word in ("", "mutants", *OUTCOMES, "raw", "adjusted")))
    for system, count in counts.items():
        cells = [count.total(), *(count[each] for each in OUTCOMES)]
        cells += [f"{share:.1%}" for share in shares(count)]
        print(f"{system:12}" + "".join(f"{cell:>12}" for cell in cells))
    if shares(counts["all"])[1] < TARGET:
        raise SystemExit(f"fewer than {TARGET:.0%} of the mutants that change behaviour are caught")


if __name__ == "__main__":
    main()
