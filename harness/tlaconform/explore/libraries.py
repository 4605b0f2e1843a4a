"""Running TLC with as much of the libraries' Java code as fits it, and saying what is left out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.project import java_code
from tlaconform.project.model import Model
from tlaconform.syntax.names import Definition, definitions, dependencies
from tlaconform.tlc.bugs import NEWEST
from tlaconform.tlc.messages import Failure

_LINKAGE_ERROR = re.compile(
    r"\b(NoClassDefFound|NoSuch\w+|UnsupportedClassVersion|Verify|ClassFormat|AbstractMethod"
    r"|IncompatibleClassChange)Error\b"
)
_NAMES_A_CLASS = re.compile(r"\b(?:tlc2|tla2sany|com|org)[/.]\w+[/.]\w|class file")
_INDEX = "tlc2.overrides.TLCOverrides"
_FULLY_DEFINED = frozenset(
    """BagsExt Bitwise Combinatorics DyadicRationals FiniteSetsExt Folds Functions Graphs Relation
    SequencesExt UndirectedGraphs""".split()  # noqa: SIM905
)
"""The CommunityModules whose TLA+ definitions say all that their Java code does."""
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
    notes = [f"{each}; {each.fix}" for each in _left_out(model, loaded, warnings)]
    if loaded and _LINKAGE_ERROR.search(failure.message):  # it loaded, and failed later
        notes.append(f"A library's Java code does not fit TLC {model.tlc.version}; {NEWEST}")
    return replace(failure, message="\n".join([failure.message, *notes]))


class _LeftOut(NamedTuple):
    """Java code that TLC does not use, for operators that the spec does."""

    operators: list[tuple[str, str]]
    """The module and the name of each."""
    why: str
    fix: str

    @property
    def names(self) -> str:
        return ", ".join(sorted({name for _, name in self.operators}))

    def __str__(self) -> str:
        return f"TLC used the TLA+ definitions of {self.names}, and not their Java code: {self.why}"


def unused_java(model: Model, loaded: list[Path], warnings: list[str]) -> list[str]:
    """Notices of Java code that only speeds operators up, and that TLC left out.

    It is an error if TLC left out any other code, since a definition may be a mere placeholder.
    """
    found = [*_left_out(model, loaded, warnings)]
    for each in found:
        if needed := [op for op in each.operators if op[0] not in _FULLY_DEFINED]:
            raise TlaconformError(
                f"TLC cannot use the Java code of {each._replace(operators=needed).names},"
                " and the TLA+ definition may give another result",
                location=Location(model.spec.modules[needed[0][0]].source.name),
                detail=each.why,
                fix=f"{each.fix}; or, to use the definition, take the module out of that library",
            )
    return [*map(str, found)]


def _left_out(model: Model, loaded: list[Path], warnings: list[str]) -> Iterator[_LeftOut]:
    indexed = next(filter(java_code.has_index, loaded), None)
    for place in model.class_path:
        if place == indexed:
            continue
        used, name = _operators(model), _name(place)
        if place not in loaded:
            why, fix = f"{name} does not fit TLC {model.tlc.version} or this Java", NEWEST
        elif java_code.has_index(place):
            why = f"TLC reads the class {_INDEX} of {_name(indexed)}, and not that of {name}"
            fix = "list the classes of both libraries in the first"
        else:
            why, fix = f"{name} has no class {_INDEX} that lists it", "add that class"
        names = java_code.overridden(place, used, only_annotated=place in loaded)
        if names:
            yield _LeftOut([each for each in used if each[1] in names], why, fix)
    names = [found[1] for found in map(_UNFIT_METHOD.search, warnings) if found]
    if names and (unfit := [each for each in _operators(model) if each[1] in names]):
        why = "the Java method has other parameters than the operator"
        yield _LeftOut(unfit, why, "give both the same number of parameters")


def _name(place: Path | None) -> str:
    """Without its folders, since a notice may be stored in a trace."""
    return place.resolve().name if place else ""


def _operators(model: Model) -> list[tuple[str, str]]:
    """The module and the name of each definition that the spec's own modules use."""
    own = [each for each in definitions(model.scope) if not model.is_in_library(each.module)]
    used = dependencies([*own, *model.replacing], model.in_effect)
    return [
        (e.module.name, e.name) for e in used if isinstance(e, Definition) and not e.module.standard
    ]
