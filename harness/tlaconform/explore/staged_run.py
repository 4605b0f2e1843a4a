"""One run of TLC on a staged spec, with its libraries' Java code and the ways round TLC's bugs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tlaconform.actions.staging import Staging
from tlaconform.explore.recoding import Recoding
from tlaconform.explore.workarounds import Workarounds
from tlaconform.project import java_code
from tlaconform.project.model import Model
from tlaconform.syntax.names import Definition, definitions, dependencies
from tlaconform.tlc.run import Outcome, run_tlc

_LINKAGE_ERROR = re.compile(
    r"\b(NoClassDefFound|NoSuch\w+|UnsupportedClassVersion|Verify|ClassFormat|AbstractMethod"
    r"|IncompatibleClassChange)Error\b"
)
_NAMES_A_CLASS = re.compile(r"\b(?:tlc2|tla2sany|com|org)[/.]\w+[/.]\w|class file")
_NEWEST = "`tlaconform install-tlc --current` fetches the newest TLC"
_UNFIT_METHOD = re.compile(r"Failed to match (\S+) operator override")


def run_staged(
    model: Model,
    staging: Staging,
    wrapper: str,
    on_lines: Callable[[list[str]], bool],
    *,
    timeout: float,
    config: Sequence[str] = (),
    options: Sequence[str] = (),
    long_run: bool = False,
) -> Outcome:
    """`config` holds the lines that follow the user's constants, which keep their order."""
    prefix, workarounds = staging.prefix, Workarounds(model)
    staging.evaluate_eagerly(workarounds.lazy_functions())
    entries = [f"CONSTANT {entry.text}" for entry in model.config.constants]
    lines = [*entries, *config, f"INIT {prefix}Init", f"NEXT {prefix}Next", ""]
    recoding = Recoding(staging.files(wrapper, "\n".join(lines)))
    printed = False

    def deliver(batch: list[str]) -> bool:
        nonlocal printed
        printed = True
        return on_lines(recoding.lines(batch))

    run = partial(
        run_tlc,
        model.tlc,
        recoding.files,
        staging.root,
        on_lines=deliver,
        marker=f'"<<\\"{prefix}',
        options=options,
        properties=workarounds.java_options,
        long_run=long_run,
        timeout=timeout,
    )
    for class_path in _class_paths(model.class_path):
        outcome = run(class_path=class_path)
        if printed or not (outcome.failure and _is_unfit_code(outcome.failure.message)):
            break
    unused = [*_unused_java(model, class_path, outcome.warnings)]
    if failure := outcome.failure:
        if class_path and _LINKAGE_ERROR.search(failure.message):  # it loaded, and failed later
            unused.append(f"A library's Java code does not fit TLC {model.tlc.version}; {_NEWEST}")
        failure = recoding.failure(replace(failure, message="\n".join([failure.message, *unused])))
    return replace(outcome, failure=failure, notices=(*unused, *workarounds.notices))


def _is_unfit_code(message: str) -> bool:
    """Whether TLC failed to load a class. A Java method that refuses its arguments is no sign."""
    is_refusal = "overridden by the Java method" in message
    return bool(
        _LINKAGE_ERROR.search(message) or (_NAMES_A_CLASS.search(message) and not is_refusal)
    )


def _class_paths(whole: list[Path]) -> Iterator[list[Path]]:
    """The class path, and then what is left of it if a library's code does not fit this TLC."""
    yield whole
    if whole[1:]:
        yield from ([each for each in whole if each != unfit] for unfit in reversed(whole))
    if whole:
        yield []


def _unused_java(model: Model, loaded: list[Path], warnings: list[str]) -> Iterator[str]:
    """A notice for each library that has Java code for the spec's operators, which TLC left out."""
    indexed = next(filter(java_code.has_index, loaded), None)
    for place in model.class_path:
        if place == indexed:
            continue
        names = java_code.overridden(place, _operators(model), only_annotated=place in loaded)
        if place not in loaded:
            why = f"it does not fit TLC {model.tlc.version} or this Java; {_NEWEST}"
        elif java_code.has_index(place):
            why = f"TLC reads only one class tlc2.overrides.TLCOverrides, that of {_name(indexed)}"
        else:
            why = "it has no class tlc2.overrides.TLCOverrides that lists it"
        if names:
            yield _notice(names, f"the Java code in {_name(place)}", why)
    if names := [found[1] for found in map(_UNFIT_METHOD.search, warnings) if found]:
        used = {name for _, name in _operators(model)}
        if names := [name for name in names if name in used]:
            yield _notice(names, "their Java code", "its parameters are not those of the operator")


def _name(place: Path | None) -> str:
    """Without its folders, since a notice may be stored in a trace."""
    return place.resolve().name if place else ""


def _notice(names: list[str], code: str, why: str) -> str:
    return (
        f"TLC used the TLA+ definitions of {', '.join(sorted(set(names)))}, whose results may"
        f" differ, and not {code}: {why}"
    )


def _operators(model: Model) -> list[tuple[str, str]]:
    """The module and the name of each definition that the spec's own modules use."""
    own = [each for each in definitions(model.scope) if not model.is_in_library(each.module)]
    used = dependencies([*own, *model.replacing], model.in_effect)
    return [
        (e.module.name, e.name) for e in used if isinstance(e, Definition) and not e.module.standard
    ]
