"""TLC's failures as errors that point into the user's files."""

from __future__ import annotations

import re

from tlaconform.actions.staging import Staging
from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.newer import missing_ability
from tlaconform.project.model import Model
from tlaconform.syntax.names import Definition
from tlaconform.tlc.bugs import NEWEST
from tlaconform.tlc.messages import POSITION, Failure

_UNASSIGNED = re.compile(r"the identifier (\w+) is either undefined or not an operator")
_COMPUTED_KEY = re.compile(r"TLCGet\((diameter|distinct|queue)\) was undefined")
_SHOWN_STATES = 30
_HEADLINES = {
    "parse": ("TLC rejects the spec", "correct the spec there"),
    "config": ("TLC rejects the config", "correct the config"),
    "assumption": ("an assumption is false", "give the constants values that meet it"),
    "assert": ("an Assert in the spec fails", "correct the spec, or the model's bounds"),
    "overflow": (
        "a number overflows TLC's 32-bit integers",
        "keep the model's numbers from -2147483648 to 2147483647",
    ),
    "evaluation": ("TLC cannot evaluate the spec", "correct the spec, or the model's bounds"),
}


class TlcError(TlaconformError):
    """TLC ran, and could not give what it was asked for."""

    failure: Failure
    is_in_rewrite: bool
    """TLC failed in the text that we added, which the user's may well enclose."""

    @property
    def is_about_spec(self) -> bool:
        """Whether the spec is at fault, and not Java, the disk or the time allowed."""
        return self.failure.kind in _HEADLINES or self.failure.kind == "invariant"


def _user_location(failure: Failure, staging: Staging) -> Location | None:
    places = (staging.locate(each.module, each.line, each.column) for each in failure.positions)
    return next(filter(None, places), None)


def _is_in_rewrite(failure: Failure, staging: Staging) -> bool:
    if failure.kind != "evaluation" or failure.name or _UNASSIGNED.search(failure.message):
        return False
    modules = staging.spec.modules
    for place in failure.positions:
        if place.module not in modules or not modules[place.module].standard:
            return staging.locate(place.module, place.line, place.column) is None
    return True


def explain(failure: Failure, model: Model, staging: Staging) -> TlcError:
    location = _user_location(failure, staging)
    detail = [_in_users_terms(failure.message, staging)]
    unassigned = _UNASSIGNED.search(failure.message)
    if unassigned and (name := unassigned[1]) in model.variables:
        message, detail = f"the variable {name} has no value where TLC needs one", []
        fix = (
            f"let every action set {name}', or say UNCHANGED {name}, before it reads {name}'"
            if failure.states
            else f"let the initial predicate set {name} before it reads {name}"
        )
    elif failure.kind == "invariant":
        message, detail = f"the spec violates its invariant {failure.name}", []
        fix = "correct the spec or the invariant; until then it judges no code"
    elif failure.kind in _HEADLINES:
        message, fix = _HEADLINES[failure.kind]
    else:
        message, _, rest = detail[0].partition("\n")
        detail, fix = [rest], failure.fix
    if key := _COMPUTED_KEY.search(failure.message):
        fix = (
            f'write the key as a string, TLCGet("{key[1]}"); it has a value only while TLC lists'
            " the states of a model, so not in operator cases or in `validate`"
        )
    if ability := missing_ability(failure.message, model):
        fix += f"; only a newer TLC can {ability}: {NEWEST}"
    if model.spec.emptied and "Unknown operator" in failure.message:
        missing = " or ".join(model.spec.emptied)
        fix += f"; if the name comes with {missing}, give that module's folder with --library"
    invariant = model.scope.lookup(failure.name or "")
    if isinstance(invariant, Definition) and (failure.kind == "invariant" or not location):
        location = invariant.module.locate(invariant.unit)
    if failure.kind == "config" and not unassigned:
        location = _in_config(failure.message, model)
    detail += _behaviour(failure.states, staging.prefix)
    error = TlcError(
        message,
        location=location or Location(model.spec.root.source.name),
        detail="\n".join(filter(None, detail)),
        fix=fix,
    )
    error.failure, error.is_in_rewrite = failure, _is_in_rewrite(failure, staging)
    return error


def _in_users_terms(message: str, staging: Staging) -> str:
    def place(found: re.Match[str]) -> str:
        if found[3] not in staging.spec.modules or not staging.spec.modules[found[3]].standard:
            return str(staging.locate(found[3], int(found[1]), int(found[2])) or "the next step")
        return found[0]

    message = POSITION.sub(place, message).replace(staging.root, staging.spec.root.name)
    message = re.sub(rf"(?m)^.*\b{staging.prefix}last = .*\n?", "", message)
    return re.sub(rf"\b{staging.prefix}(Init|Next)\b", r"\1", message)


def _in_config(message: str, model: Model) -> Location:
    """The first entry of the config that the message names."""
    config, said = model.config, set(re.findall(r"\w+", message))
    entries = [(word.text, word.span) for words in config.sections.values() for word in words]
    entries += [(getattr(each, "target", each.name), each.span) for each in config.constants]
    entries += [(each.name, each.span) for each in config.constants]
    starts = (span.start for name, span in entries if name in said)
    return next(map(config.source.locate, starts), Location(config.source.name))


def _behaviour(states: list[str], prefix: str) -> list[str]:
    lines = []
    for number, state in list(enumerate(states, 1))[-_SHOWN_STATES:]:
        lines.append(f"state {number} of {len(states)}:")
        lines += [f"  {line}" for line in state.splitlines() if f"{prefix}last" not in line]
    return lines
