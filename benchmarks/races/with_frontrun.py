"""Gives a scenario to the library `frontrun`, and measures its search for the fault.

To see its own report, run this in the repository's root, with any server that the case needs:

    frontrun python -m benchmarks.races.with_frontrun FAULT CASE

CASE is the fault again, or its corrected twin.
"""

import asyncio
import importlib
import inspect
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter

from .catalogue import CASES, STORE_FAULTS
from .measuring import ROOT, Found, Outcome, print_search, search_in_fresh_process
from .scenarios import CANCEL, SCENARIOS, Call, Run

# Without `detect_io`, frontrun neither loads nor patches the clients of databases.
_IN_MEMORY = {"clock": "virtual", "detect_io": False}
_WITH_A_STORE = {"detect_io": True}
_RANDOM = {"strategy": "random", "seed": 0}

# Its default strategy, DPOR, is kept unless the random one does clearly better.
_OWN_SETTINGS = {
    "item-lost-on-time-out": {"clock": "explored"},
    "cachetools-unlocked": {"trace_packages": ["cachetools", "cachetools.*"]},
    # DPOR finds these two as well, but takes several times as long.
    "if-for-while": _RANDOM,
    "sqlalchemy-lost-update": _RANDOM,
    # DPOR times out on the first of these, and calls the second correct after one schedule.
    # The endpoint runs in threads that frontrun does not control, so these race in real time.
    "fastapi-lost-update": _RANDOM,
    "fastapi-asgi-lost-update": _RANDOM,
}


def measure(fault: str) -> Outcome:
    """One search for the fault, in a fresh process."""
    return _launch(fault, fault)


def blames_corrected_code(fault: str) -> bool:
    """Whether the fault's twin gets a report too, within the time limit. Then neither counts."""
    return isinstance(_launch(fault, CASES[fault].corrected), Found)


def _launch(fault: str, case: str) -> Outcome:
    """Explores under the launcher that `frontrun` asks for."""
    launcher = shutil.which("frontrun", path=Path(sys.executable).parent)
    if launcher is None:
        return "not installed"
    module = "benchmarks.races.with_frontrun"
    return search_in_fresh_process([launcher, sys.executable, "-m", module, fault, case])


def _settings(fault: str) -> dict[str, object]:
    common = _WITH_A_STORE if CASES[fault] in STORE_FAULTS else _IN_MEMORY
    return {**common, **_OWN_SETTINGS.get(fault, {})}


def _driver_class(case: str) -> type:
    file, _, name = CASES[case].impl.rpartition(":")
    module = ".".join(Path(file).relative_to(ROOT).with_suffix("").parts)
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


def _import_what_frontrun_will(settings: dict[str, object], *, is_async: bool) -> None:
    """It imports its engine, and each client that it patches, only once `explore` has begun."""
    from frontrun._sql_cursor import _warm_sql_parsers

    if settings.get("strategy") == "random":
        modules = ["frontrun.async_shuffler" if is_async else "frontrun.bytecode"]
    else:
        modules = ["frontrun.async_dpor" if is_async else "frontrun.dpor", "frontrun._report"]
    if settings["detect_io"]:
        _warm_sql_parsers()
        modules += ["frontrun._preload_io", "sqlite3", "psycopg", "psycopg2", "redis"]
        if is_async:
            modules += ["aiosqlite", "asyncpg", "redis.asyncio", "sqlalchemy.dialects.postgresql"]
    for module in modules:
        with suppress(ImportError):
            importlib.import_module(module)


class _Drivers:
    """Makes a driver for each schedule, and closes it, for which `frontrun` has no hook."""

    def __init__(self, fault: str, driver_class: type) -> None:
        self._scenario, self._class = SCENARIOS[fault], driver_class
        self._open: list[object] = []

    def set_up(self) -> Run:
        scenario = self._scenario
        if not inspect.iscoroutinefunction(getattr(self._class, "close", None)):
            self.close()
        driver = self._class(scenario.constants) if scenario.constants else self._class()
        self._open.append(driver)
        for method, *arguments in scenario.before:
            getattr(driver, method)(*arguments)
        return Run(driver, [[] for _ in scenario.workers])

    def close(self) -> list[object]:
        """Gives what each `close` has returned, which the caller must await if it is `async`."""
        drivers, self._open = self._open, []
        return [driver.close() for driver in drivers if hasattr(driver, "close")]


def _explore(fault: str, case: str) -> None:
    import frontrun
    from frontrun._cooperative import patch_locks, unpatch_locks

    scenario, settings = SCENARIOS[fault], _settings(fault)
    # Its pytest plugin does the same, so that it can control a lock that is made at import. The
    # locks inside the client of a database would only add schedules.
    if not settings["detect_io"]:
        patch_locks()
    driver_class = _driver_class(case)
    unpatch_locks()
    is_async = bool(inspect.getmembers(driver_class, inspect.iscoroutinefunction))
    if not (is_async and settings.get("strategy") == "random"):  # That one never reproduces.
        settings["reproduce_on_failure"] = 0
    _import_what_frontrun_will(settings, is_async=is_async)
    drivers, worker = _Drivers(fault, driver_class), _task if is_async else _thread
    drivers.set_up()  # tlaconform too has made a driver, with its imports, before its search.

    def explore() -> object:
        return frontrun.explore(
            setup=drivers.set_up,
            workers=[worker(number, calls) for number, calls in enumerate(scenario.workers)],
            invariant=lambda run: not run.errors and scenario.invariant(run),
            **settings,
        )

    async def explore_tasks() -> None:
        started = perf_counter()
        _report(await explore(), perf_counter() - started)
        await asyncio.gather(*filter(inspect.isawaitable, drivers.close()))

    if is_async:
        asyncio.run(explore_tasks())
    else:
        started = perf_counter()
        _report(explore(), perf_counter() - started)
        drivers.close()


def _report(result: object, seconds: float) -> None:
    print(result.num_explored, result.explanation or result.inconclusive_reason, file=sys.stderr)
    miss = {True: "not found", None: "inconclusive", False: None}[result.property_holds]
    print_search(miss or (result.num_explored, seconds))


if __name__ == "__main__":
    _explore(*sys.argv[1:])
