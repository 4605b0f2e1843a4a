"""Sharing the operators out among *searchers*: further Pythons, each with a TLC of its own.

No search depends on those before it, so the cases are the same whoever finds them. A searcher is
therefore only a gain in time. What one fails to deliver is searched for again in this process,
which also reports any error.

All meet in a private folder. Whoever first makes an operator's claim file searches for its cases.
This process goes through the operators from the first, and the searchers from the last.
"""

from __future__ import annotations

import gc
import logging
import os
import pickle
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from tlaconform.generation.generator import Generated, Generator, Order
from tlaconform.operators.cases import CasesModule
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.tlc.process import Child, Workspace
from tlaconform.traces.evaluation import Evaluation

_log = logging.getLogger(__name__)
_SECONDS_TO_TELL = 0.2
"""After searching for so long, we estimate how long the other operators will take.

These are seconds of Python's own work. By the clock, a busy machine would start the most searchers.
"""
_SECONDS_FOR_EACH = 2.0
"""A searcher repays its start only if it has about so much work."""
_MOST_SEARCHERS = 5
_JOB = "job"


class _Job(NamedTuple):
    """All that a searcher needs to make the same generator."""

    folder: str
    """The working directory, from which the settings name files."""
    settings: Settings
    identity: object
    subjects: list[str]
    known: Evaluation
    none: str | None
    orders: Sequence[Order]


def shared_out(
    generator: Generator, orders: Sequence[Order], on_progress: Callable[[int], None]
) -> list[Generated]:
    """The cases for each order. `on_progress` is told how many are done, or nearly so."""
    found: list[Generated] = []
    started = time.process_time()
    with ExitStack() as stack:
        searchers: _Searchers | None = None
        for number, order in enumerate(orders):
            on_progress(max(number, searchers.claimed()) if searchers else number)
            spent, left = time.process_time() - started, len(orders) - number
            if not searchers and (count := _searchers_wanted(spent, number, left)):
                searchers = _Searchers(stack, _job(generator, orders), number, count)
            delivered = searchers.delivery(number) if searchers else None
            found.append(delivered or generator.cases(order))
    return found


def _searchers_wanted(spent: float, done: int, left: int) -> int:
    if not done or spent < _SECONDS_TO_TELL:
        return 0
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    processes = min(cores, left, int(spent / done * left / _SECONDS_FOR_EACH))
    return max(0, min(processes - 1, _MOST_SEARCHERS))


class _Searchers:
    """So many searchers, for the orders after the `current` one. They end with the `stack`."""

    def __init__(self, stack: ExitStack, job: _Job, current: int, count: int) -> None:
        self._children: list[Child] = []
        self._current = current
        self._folder: Path | None = None
        with suppress(OSError):
            workspaces = [stack.enter_context(Workspace()) for _ in range(count)]
            folder = workspaces[0].folder
            (folder / _JOB).write_bytes(pickle.dumps(job))
            for number in range(current + 1):
                _claim(folder, number)
            self._folder = folder
            command = [sys.executable, "-P", "-m", __name__, str(folder)]
            self._children = [stack.enter_context(each.start(command)) for each in workspaces]

    def claimed(self) -> int:
        return len([*self._folder.glob("*.claim")]) - 1 if self._folder else 0

    def delivery(self, number: int) -> Generated | None:
        """What a searcher has found for an order; None if that is left to this process."""
        with suppress(OSError):
            if self._folder is None or number == self._current or _claim(self._folder, number):
                return None
            while self._children:  # all later orders are claimed too, so each will soon end
                if said := b"".join(self._children.pop().output(None)):
                    _log.debug("a searcher says: %s", said.decode(errors="replace"))
            found: Generated = pickle.loads((self._folder / f"{number}.cases").read_bytes())
            return found
        return None


def _job(generator: Generator, orders: Sequence[Order]) -> _Job:
    model, names = generator.model, [*generator.subjects]
    known, none = generator.known, generator.none
    return _Job(os.getcwd(), model.settings, _identity(model), names, known, none, orders)


def _identity(model: Model) -> object:
    """A file may have changed meanwhile, and a new Python may find another copy of this package."""
    return model.cache_key, model.tools_digest, os.path.realpath(__file__)


def _claim(folder: Path, number: int) -> bool:
    try:
        (folder / f"{number}.claim").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _search(folder: Path) -> None:
    """A searcher's life."""
    job: _Job = pickle.loads((folder / _JOB).read_bytes())
    os.chdir(job.folder)
    model = Model(job.settings)
    if _identity(model) != job.identity:
        sys.exit("it has another spec, or other tools")
    subjects = [subject for subject in CasesModule(model).subjects if subject.name in job.subjects]
    with Generator(model, subjects, job.known, job.none) as generator:
        for number, order in reversed([*enumerate(job.orders)]):
            if _claim(folder, number):
                draft = folder / f"{number}.draft"
                draft.write_bytes(pickle.dumps(generator.cases(order)))
                draft.rename(draft.with_suffix(".cases"))


if __name__ == "__main__":
    gc.disable()
    _search(Path(sys.argv[1]))
    gc.freeze()  # or else Python would look for cycles as it ends
