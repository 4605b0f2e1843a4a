"""Telling a run that the spec forbids from one that needs a value which the search did not have.

A set that the config bounds may be too small for the run. And a set that TLC cannot list is only
known by the values that the run shows.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from tlaconform.actions.quantifiers import Quantifier
from tlaconform.errors import TlaconformError
from tlaconform.explore.choices import choices_of
from tlaconform.explore.selected import Outlook
from tlaconform.project.larger import Change, changes
from tlaconform.statespace.choices import Choice
from tlaconform.validation.diagnosis import Finding
from tlaconform.validation.lines import Line, LoggedCall
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.results import Explained
from tlaconform.values.loose import Loose, OneOf, likeliest
from tlaconform.values.model import Value, leaves
from tlaconform.values.show import show

_MOST_SHOWN = 12
_MOST_PROBED = 50
_GIVE_THE_VALUE = (
    'give the line that value under "args" or "choices"; or give the model a finite set'
)


class Suspect(NamedTuple):
    """A line that may have chosen a value beyond the model's bounds."""

    line: Line
    choice: Choice
    within: set[Value | None]
    """The values that the model has for it there."""


class Outgrowth(NamedTuple):
    """The suspicion that some lines fail only since the model is too small."""

    suspects: list[Suspect]
    changes: list[Change]

    def confirmed(self, order: Iterable[Explained]) -> TlaconformError | None:
        """The error, if an order that the larger model allows has such a value."""
        calls = {step.line: step.call for step in order}
        names = " and ".join(change.constant for change in self.changes)
        allowing = ", ".join(str(change)[:200] for change in self.changes)
        for line, choice, within in self.suspects:
            value = choice.value_in(call) if (call := calls.get(line)) else None
            if value is not None and value not in within:
                return TlaconformError(
                    f"the run has outgrown the model: {names} is too small",
                    location=line.location,
                    detail=f"It chose {show(value, 60)} for {choice.text},"
                    f" which the spec allows {allowing}.",
                    fix=f"if the code may go that far, make {names} larger in the config, or choose"
                    " from an infinite set such as Nat or STRING; else mend the code",
                )
        return None


class OpenAnswers:
    """Tells where TLC's answer about a line is not the spec's, as a set could not be listed."""

    def __init__(self, rules: LogRules) -> None:
        self._rules, self._selections = rules, rules.selections
        self._is_used = cache(self._uses_value)
        self._are_all = cache(self._selections.readings.are_all)

    def of_refusal(self, state: int, line: Line) -> TlaconformError | None:
        """For a call that no witness enables. Another value may, and then it is wrongly refused."""
        rules, left_open = self._rules, self._selections.left_open(line.call)
        served = (each for each in left_open if rules.space.link.witnessed.get(each.number))
        if [each for each in served if not self._is_used(each, line.call)] == left_open:
            return None
        # Without any witness, a quantifier misses just if no earlier guard keeps TLC from it.
        bare = self._selections.of_line(line.call, rules.selection(line).accepts, ())
        (missed := rules.space.link.missed).clear()
        rules.steps_of(state, line, bare, Outlook)
        reached = [each for each in left_open if each.number in missed]
        if not reached:
            return None
        return TlaconformError(
            f"undecided: the spec may allow this call with a value of {reached[0].name} that the"
            " run never shows",
            location=line.location,
            detail=_cannot_list(reached[0]),
            fix=_GIVE_THE_VALUE,
        )

    def of_disabled(self, state: int, line: Line) -> TlaconformError | None:
        """For a line without a step. TLC may not have been given the value that it means."""
        unlisted = self._rules.space.link.unlisted
        for quantifier, values in self._selections.given(line.call).items() if unlisted else ():
            is_unclear = quantifier.number in unlisted and not all(map(self._are_all, values or ()))
            if is_unclear and quantifier.number in self._rules.probe(state, line)[1]:
                return TlaconformError(
                    f"undecided: TLC cannot tell whether this value of {quantifier.name} is in its"
                    " set",
                    location=line.location,
                    detail=_cannot_list(quantifier),
                    fix="keep integers within 32 bits, spell fields as the spec does in a plain"
                    ' object, and tag lists and names as in {"#set": []} and {"#model": "r1"}',
                )
        return None

    def _uses_value(self, quantifier: Quantifier, call: LoggedCall | None) -> bool:
        return any(
            choice.holders
            for choice in choices_of(self._rules.machine)
            if choice.quantifier == quantifier.number
            if not call or call.action in choice.branch.names
        )


def _cannot_list(quantifier: Quantifier) -> str:
    return f"{quantifier.location}: TLC cannot list the set in {quantifier}"


class MissingValues:
    """For a search that has found no explanation. It has `tried` the steps of some lines."""

    def __init__(self, rules: LogRules, tried: Sequence[Line], findings: Sequence[Finding]) -> None:
        self._rules, self._tried = rules, tried
        self._mismatches = {finding.mismatch.location: finding.mismatch for finding in findings}
        self._choices: dict[int, list[Choice]] = {}
        for choice in choices_of(rules.machine):
            self._choices.setdefault(choice.quantifier, []).append(choice)

    def never_shown(self, blocked: Iterable[Line]) -> TlaconformError | None:
        """The doubt about a line that does not give its choice from a set that cannot be listed.

        The run's values will do for `last' = b`. They will not for `now' = now + d`, nor where
        none of them enables the line.
        """
        disabled = [line for line in blocked if self._mismatches[line.location].kind == "accepted"]
        for line in (*disabled, *self._tried):
            for quantifier in self._rules.selections.left_open(line.call):
                choices = self._choices.get(quantifier.number, ())
                if line in disabled or not all(way for each in choices for way in each.holders):
                    return TlaconformError(
                        f"undecided: this step may need a value of {quantifier.name} that the run"
                        " never shows",
                        location=line.location,
                        detail=_cannot_list(quantifier),
                        fix=_GIVE_THE_VALUE,
                    )
        return None

    def outgrowth(
        self, state: int, left: Iterable[Line], steps: Sequence[Line]
    ) -> Outgrowth | None:
        """`left` are lines that were tried and not explained, and `steps` all those of the run."""
        rules, made, suspects = self._rules, dict[str, Change](), list[Suspect]()
        bounded = (line for line in left if not line.is_refused and self._bounded_choices(line))
        for line in islice(bounded, _MOST_PROBED):
            calls, missed = rules.probe(state, line)
            for choice, is_given in self._bounded_choices(line):
                if is_given and choice.quantifier not in missed:
                    continue
                values = (
                    self._given_values(choice, steps) if is_given else self._numbers(line, steps)
                )
                names = self._bounds(choice, is_given) if values else ()
                for change in islice(
                    changes(names, values, rules.machine.model, rules.space.constants), 1
                ):
                    made.setdefault(change.constant, change)
                    suspects.append(Suspect(line, choice, {*map(choice.value_in, calls)}))
        return Outgrowth(suspects, [*made.values()]) if made else None

    def _bounded_choices(self, line: Line) -> list[tuple[Choice, bool]]:
        """Those of a line's step, each with whether the line gives its value."""
        return [
            (choice, bool(values))
            for quantifier, values in self._rules.selections.given(line.call).items()
            if quantifier.number not in self._rules.space.link.unlisted
            for choice in self._choices.get(quantifier.number, ())
            if choice.constants and (not line.call or line.call.action in choice.branch.names)
        ]

    def _bounds(self, choice: Choice, is_given: bool) -> Iterator[str]:
        """A wrong value in the state is more likely a fault than a new element of a listed set."""
        constants = self._rules.space.constants
        for name in choice.constants:
            is_listed = type(
                constants.get(name)
            ) is frozenset and self._rules.machine.model.is_declared(name)
            if is_given or not is_listed:
                yield name

    def _given_values(self, choice: Choice, steps: Iterable[Line]) -> set[Value]:
        quantifier, given = (
            self._rules.machine.quantifiers[choice.quantifier],
            self._rules.selections.given,
        )
        calls = {line.call for line in steps if not line.is_refused}
        return _atoms(value for call in calls for value in given(call).get(quantifier) or ())

    def _numbers(self, line: Line, steps: Iterable[Line]) -> set[Value]:
        """Those that the run shows, if the line differs from the spec in one."""
        mismatch = self._mismatches.get(line.location)
        differences = mismatch.differences if mismatch else ()
        if not any(
            isinstance(leaf, int) for leaf in leaves([d.actual for d in differences], set())
        ):
            return set()
        return _atoms(value for each in steps for value in each.values())


def _atoms(values: Iterable[Loose]) -> set[Value]:
    readings = (v.readings if isinstance(v, OneOf) else [likeliest(v)] for v in values)
    return {leaf for own in readings for leaf in leaves(own, set()) if leaf is not None}


def witness_notices(rules: LogRules) -> Iterator[str]:
    """Which values were tried for each set that cannot be listed, where no line gave one."""
    for quantifier, values in rules.witnesses_tried():
        listed = ", ".join(show(value, 40) for value in values[:_MOST_SHOWN]) or "none"
        more = f" and {len(values) - _MOST_SHOWN:,} more" if values[_MOST_SHOWN:] else ""
        yield f"for `{quantifier}`, only the values that the run shows were tried: {listed}{more}"
