"""`check`, `replay` and `parse` as functions. Each returns what its command's `--json` writes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tlaconform.checking.check import Options, check_suite
from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.project.inputs import search_with
from tlaconform.project.selection import bound, require_modules_used, selected_suites
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.report.data import results_data
from tlaconform.report.surveys import surveys_data
from tlaconform.revisions.replaying import check_trace, trace_files
from tlaconform.syntax.survey import survey
from tlaconform.tlc.locate import find_tlc

File = str | os.PathLike[str]


def check(
    *suites_or_spec: File,
    impl: object = None,
    config: File | None = None,
    cases: File | None = None,
    actions: Iterable[str] = (),
    ignore: Iterable[str] = (),
    none: str | None = None,
    simulate: int | None = None,
    depth: int | None = None,
    seed: int | None = None,
    max_states: int | None = None,
    modules: Iterable[File] = (),
    libraries: Iterable[File] = (),
    jar: File | None = None,
    timeout: float | None = None,
    cache: bool = True,
    project: File | None = None,
    jobs: int = 0,
) -> dict[str, Any]:
    """Compare code with a spec, or run suites of `pyproject.toml`; with neither, all its suites.

    `impl` is a target as on the command line, or the class or module itself. A suite that cannot
    run has the verdict "error". Only a call that names no usable suite raises `TlaconformError`.
    """
    numbers = {"simulate": simulate, "depth": depth, "max_states": max_states, "timeout": timeout}
    for name, number in numbers.items():
        if number is not None and not number > 0:
            raise TlaconformError(f"{name} cannot be {number}", fix="make it a number above 0")
    files = {"config": config, "cases": cases, "jar": jar, "project": project}
    given = {
        **numbers,
        **{name: Path(file) for name, file in files.items() if file},
        "seed": seed,
        "actions": _several(actions),
        "modules": tuple(map(Path, _several(modules))),
        "libraries": tuple(map(Path, _several(libraries))),
        "no_cache": not cache,
    }
    suites = selected_suites([os.fspath(each) for each in suites_or_spec], given)
    require_modules_used(suites, given)
    bound_suites = [_bound(suite, impl, ignore, none) for suite in suites]
    return _data(
        check_trace(suite, suite.trace, Options(jobs=jobs))
        if suite.trace and not suite.settings
        else check_suite(suite, Options(jobs=jobs))
        for suite in bound_suites
    )


def replay_traces(
    *traces: File,
    impl: object,
    spec: File | None = None,
    config: File | None = None,
    ignore: Iterable[str] = (),
    none: str | None = None,
    jobs: int = 0,
) -> dict[str, Any]:
    """Compare code with recorded traces. With `spec`, TLC fills in what another tool's lack."""
    settings = Settings(spec=Path(spec), config=Path(config) if config else None) if spec else None
    return _data(
        check_trace(
            _bound(Suite(name=str(file), settings=settings, impl=""), impl, ignore, none),
            file,
            Options(jobs=jobs),
        )
        for file in trace_files(map(Path, traces))
    )


def parse(*files: File, libraries: Iterable[File] = ()) -> dict[str, Any]:
    """Judge the syntax of modules, configs or definition pages, and list what they define."""
    folders = tuple(map(Path, _several(libraries)))
    search = search_with(find_tlc(None), folders)
    return surveys_data([survey(Path(file), search) for file in files])


def _several(items: Iterable[Any]) -> tuple[Any, ...]:
    return (items,) if isinstance(items, str | os.PathLike) else tuple(items)


def _bound(suite: Suite, impl: object, ignore: Iterable[str], none: str | None) -> Suite:
    if impl is None and not suite.impl:
        raise TlaconformError("no code is named", fix="pass impl=TheDriver, or a module")
    target = os.fspath(impl) if isinstance(impl, str | os.PathLike) else None
    suite = bound(suite, {"impl": target, "ignore": _several(ignore), "none": none})
    if impl is None or target:
        return suite
    return replace(suite, impl=getattr(impl, "__name__", type(impl).__name__), code=impl)


def _data(results: Iterable[SuiteResult]) -> dict[str, Any]:
    done = []
    for result in results:
        if result.interrupted:
            raise KeyboardInterrupt
        done.append(result)
    return results_data(done)
