"""Counts the schedules that the library `frontrun` needs to find each fault of the corpus.

It has no spec, so each scenario gives it the smallest calls that can fail and an invariant that was
written for them. tlaconform has to find such calls by itself, so the counts favour `frontrun`.

To print all counts, run `python -m benchmarks.races.with_frontrun` in the repository's root.
"""

import asyncio
import importlib
import inspect
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .catalogue import CASES

TIME_LIMIT_SECONDS = 20
_ROOT = Path(__file__).resolve().parents[2]

Call = tuple[object, ...]
"""The name of a driver's method, followed by its arguments."""

CANCEL: Call = ("cancel",)
"""This call cancels the first task, if that is in the middle of its calls."""


@dataclass
class Run:
    """What the workers of one schedule share, and what the invariant is given."""

    driver: object
    results: list[list[object]]
    """For each worker, what its calls have returned. A refused call adds nothing."""
    errors: list[Exception] = field(default_factory=list)
    cancellable: asyncio.Task | None = None

    def shows(self, **variables: object) -> bool:
        return self.driver.state() == variables


def _always(run: Run) -> bool:
    return True


@dataclass(frozen=True)
class Scenario:
    """The calls of each worker. A deadlock or an exception fails whatever the invariant says."""

    constants: dict[str, int] | None
    workers: list[list[Call]]
    invariant: Callable[[Run], bool] = _always
    before: list[Call] = field(default_factory=list)
    clock: str = "virtual"


def _item_is_kept(run: Run) -> bool:
    """Each `put` that has ended, and so returned None, has its item in a result or the buffer."""
    results = [result for worker in run.results for result in worker]
    return results.count(None) == results.count("a") + len(run.driver.state()["items"])


def _permit_is_kept(run: Run) -> bool:
    return run.shows(held=1) or not run.driver.pool.permits.locked()


_PUT, _GET = ("put", "a"), ("get",)
_TWO_INCREMENTS = Scenario(
    {"Modulus": 10}, [[("increment",)], [("increment",)]], lambda run: run.shows(count=2)
)

SCENARIOS = {
    "lost-update": _TWO_INCREMENTS,
    "lost-update-in-one-line": _TWO_INCREMENTS,
    "check-then-act": Scenario(
        {"Limit": 3},
        [[("withdraw", 1)], [("withdraw", 1)]],
        lambda run: run.shows(balance=0),
        before=[("deposit", 1)],
    ),
    "if-for-while": Scenario({"Capacity": 2}, [[_GET], [_GET], [_PUT, _PUT]]),
    "notify-for-notify-all": Scenario({"Capacity": 1}, [[_GET], [_GET], [_PUT, _PUT]]),
    "missing-notify": Scenario({"Capacity": 1}, [[_PUT], [_GET]], before=[_PUT]),
    "lock-order": Scenario({"Opening": 1}, [[("transfer", "a", "b")], [("transfer", "b", "a")]]),
    "torn-read": Scenario(
        {"Opening": 1}, [[("total",)], [("transfer", "a", "b")]], lambda run: run.results[0] == [2]
    ),
    "no-second-check": Scenario(
        None, [[("connect",)], [("connect",)]], lambda run: run.shows(opened=1)
    ),
    "clear-after-check": Scenario({"Capacity": 2}, [[_GET], [_PUT]]),
    "item-lost-on-time-out": Scenario(
        {"Capacity": 2}, [[_GET], [_PUT]], _item_is_kept, clock="explored"
    ),
    "check-then-await": Scenario(
        {"Limit": 3},
        [[("deposit", 1), ("withdraw", 1)], [("withdraw", 1)]],
        lambda run: run.shows(balance=0),
    ),
    "item-lost-on-cancel": Scenario({"Capacity": 2}, [[_PUT, _GET], [CANCEL]], _item_is_kept),
    "permit-leaked-on-cancel": Scenario({"Size": 1}, [[("acquire",)], [CANCEL]], _permit_is_kept),
    # The first consumer puts its item back, so the second one is owed an item in every schedule.
    "cpython-112202": Scenario({"Capacity": 2}, [[_GET, _PUT], [_GET, _PUT], [_PUT, CANCEL]]),
    "cachetools-unlocked": Scenario(
        {"MaxSize": 2},
        [[("set", "a", 1)], [("delete", "a")]],
        lambda run: run.driver.state()["order"] == list(run.driver.state()["data"]),
    ),
}


def schedules_needed(name: str) -> int | str:
    """Gives the number of schedules until `frontrun` reports this fault, or says why it does not.

    A report counts only if the same scenario gets none on the corrected code in the same time.
    """
    case = CASES[name]
    if name not in SCENARIOS or not case.kinds:
        return "not applicable"
    outcome = _launch(name, name)
    if isinstance(outcome, int) and isinstance(_launch(name, case.corrected), int):
        return "false alarm"
    return outcome


def _launch(scenario: str, case: str) -> int | str:
    """Explores in a process of its own, under the launcher that `frontrun` asks for."""
    launcher = shutil.which("frontrun", path=Path(sys.executable).parent)
    if launcher is None:
        return "not installed"
    command = [launcher, sys.executable, "-m", "benchmarks.races.with_frontrun", scenario, case]
    with subprocess.Popen(
        command,
        cwd=_ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=TIME_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "timed out"
        finally:
            # The launcher starts a child, which would outlive it.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise RuntimeError(f"frontrun failed on {case}:\n{errors}")
    return json.loads(output.splitlines()[-1])


def _driver_class(case: str) -> type:
    file, _, name = CASES[case].impl.rpartition(":")
    module = ".".join(Path(file).relative_to(_ROOT).with_suffix("").parts)
    return getattr(importlib.import_module(module), name)


@contextmanager
def _recording_errors(run: Run, method: str) -> Iterator[None]:
    """Keeps each exception but a refusal. If one escaped, `frontrun` would give no count."""
    try:
        yield
    except getattr(run.driver, "rejects", {}).get(method.capitalize(), ()):
        pass
    except Exception as error:
        run.errors.append(error)


def _thread(number: int, calls: list[Call]) -> Callable[[Run], None]:
    def work(run: Run) -> None:
        for method, *arguments in calls:
            with _recording_errors(run, method):
                run.results[number].append(getattr(run.driver, method)(*arguments))

    return work


def _task(number: int, calls: list[Call]) -> Callable[[Run], object]:
    async def make(run: Run, method: str, *arguments: object) -> None:
        with _recording_errors(run, method):
            run.results[number].append(await getattr(run.driver, method)(*arguments))

    async def work(run: Run) -> None:
        if number == 0:
            run.cancellable = asyncio.current_task()
        with suppress(asyncio.CancelledError):
            for call in calls:
                if call != CANCEL:
                    await make(run, *call)
                elif run.cancellable:
                    run.cancellable.cancel()
        if number == 0:
            run.cancellable = None

    return work


def _explore(scenario: Scenario, case: str) -> int | str:
    import frontrun
    from frontrun._cooperative import patch_locks, unpatch_locks

    # Its pytest plugin does the same, so that it can control a lock that is made at import.
    patch_locks()
    driver_class = _driver_class(case)
    unpatch_locks()

    def set_up() -> Run:
        driver = driver_class(scenario.constants) if scenario.constants else driver_class()
        for method, *arguments in scenario.before:
            getattr(driver, method)(*arguments)
        return Run(driver, [[] for _ in scenario.workers])

    is_async = bool(inspect.getmembers(driver_class, inspect.iscoroutinefunction))
    worker = _task if is_async else _thread
    result = frontrun.explore(
        setup=set_up,
        workers=[worker(number, calls) for number, calls in enumerate(scenario.workers)],
        invariant=lambda run: not run.errors and scenario.invariant(run),
        clock=scenario.clock,
        reproduce_on_failure=0,
        trace_packages=["cachetools", "cachetools.*"],
    )
    if is_async:
        result = asyncio.run(result)
    print(result.num_explored, result.explanation or result.inconclusive_reason, file=sys.stderr)
    if result.property_holds is None:
        return "inconclusive"
    return "not found" if result.property_holds else result.num_explored


def main() -> None:
    """Explores one scenario on one case if both are named, and otherwise prints all counts."""
    if sys.argv[1:]:
        scenario, case = sys.argv[1:]
        print(json.dumps(_explore(SCENARIOS[scenario], case)))
        return
    for name in SCENARIOS:
        print(f"{name:<28}{schedules_needed(name)}", flush=True)


if __name__ == "__main__":
    main()
