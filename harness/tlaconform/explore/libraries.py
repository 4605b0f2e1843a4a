"""Running TLC with as much of the libraries' Java code as fits it, and saying what is left out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tlaconform.project import java_code
from tlaconform.project.model import Model
from tlaconform.syntax.names import Definition, definitions, dependencies
from tlaconform.tlc.messages import Failure

_LINKAGE_ERROR = re.compile(
    r"\b(NoClassDefFound|NoSuch\w+|UnsupportedClassVersion|Verify|ClassFormat|AbstractMethod"
    r"|IncompatibleClassChange)Error\b"
)
_NAMES_A_CLASS = re.compile(r"\b(?:tlc2|tla2sany|com|org)[/.]\w+[/.]\w|class file")
_NEWEST = "`tlaconform install-tlc --current` fetches the newest TLC"
_UNFIT_METHOD = re.compile(r"Failed to match (\S+) operator override")


def class_paths(model: Model) -> Iterator[list[Path]]:
    """The class path, and then what is left of it if a library's code does not fit this TLC."""
    whole = model.class_path
    yield whole
    if whole[1:]:
        yield from ([each for each in whole if each != unfit] for unfit in reversed(whole))
    if whole:
        yield []


def is_unfit_code(failure: Failure) -> bool:
    """Whether TLC failed to load a class. A Java method that refuses its arguments is no sign."""
    message = failure.message
    is_refusal = "overridden by the Java method" in message
    return bool(
        _LINKAGE_ERROR.search(message) or (_NAMES_A_CLASS.search(message) and not is_refusal)
    )


def with_library_notes(
    failure: Failure, model: Model, loaded: list[Path], warnings: list[str]
) -> Failure:
    """The failure, with what may explain it about the libraries' Java code."""
    notes = [*unused_java(model, loaded, warnings)]
    if loaded and _LINKAGE_ERROR.search(failure.message):  # it loaded, and failed later
        notes.append(f"A library's Java code does not fit TLC {model.tlc.version}; {_NEWEST}")
    return replace(failure, message="\n".join([failure.message, *notes]))


def unused_java(model: Model, loaded: list[Path], warnings: list[str]) -> Iterator[str]:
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
