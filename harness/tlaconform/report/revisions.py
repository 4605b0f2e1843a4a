"""What changed between two revisions, as terminal text."""

from __future__ import annotations

import difflib
import textwrap
from collections.abc import Iterable, Iterator

from tlaconform.report.text import counted, printable
from tlaconform.report.wording import headline
from tlaconform.revisions.results import (
    Comparison,
    Diff,
    OtherWitness,
    Regression,
    ResultWitness,
    SpecChange,
    StepWitness,
    Witness,
)
from tlaconform.statespace.calls import Valuation
from tlaconform.values.compare import differences
from tlaconform.values.model import Value, function
from tlaconform.values.show import show

_VALUE_WIDTH = 600
_PLACES_SHOWN = 6
_STEPS_SHOWN = 40
_TEXTS_SHOWN = 10
"""With more changed definitions than this, their texts are left to the JSON."""
_LINES_SHOWN = 12
_OUTCOMES = {"same": "the same", "differs": "differs", "unknown": "not known"}
_VERDICTS = {
    "same": "behaves the same",
    "differs": "differs",
    "unreached": "no case reaches it",
    "unknown": "not known:",
}


def diff_text(diff: Diff) -> str:
    sections = [
        [f"{diff.old} -> {diff.new}", *(f"notice: {each}" for each in diff.notices)],
        [*_changes(diff)],
        *([*_comparison(each)] for each in diff.comparisons if not each.untouched),
        [*_revisit(diff)],
        [summary(diff)],
    ]
    return printable("\n\n".join("\n".join(lines) for lines in sections if lines))


def regression_text(regression: Regression) -> str:
    """The text of `regress` that comes before the results of the suites."""
    lines = [diff_text(regression.diff)]
    for label, names in ("New", regression.new_suites), ("Removed", regression.removed_suites):
        lines += [f"{label} since {regression.diff.old}: the suite {name}" for name in names]
    for heading, caused in ("Failures caused by the revision:", True), ("Other failures:", False):
        found = [
            f"  {result.name}: {headline(each)}" + (f" ({each.function})" if each.function else "")
            for result in regression.results
            for each in result.mismatches
            if (each in regression.caused[result.name]) == caused
        ]
        lines += ["", heading, *found] if found else []
    return printable("\n".join(lines))


def summary(diff: Diff) -> str:
    counts = [(len(diff.names(status)), status) for status in ("changed", "added", "removed")]
    counts.append((len(diff.affected), "affected"))
    text = ", ".join(f"{count} {word}" for count, word in counts if count)
    if not text and diff.behaviour != "differs" and any(each.errors for each in diff.comparisons):
        return "It is not known whether anything has changed."
    text = text or ("The definitions read the same" if diff.behaviour == "differs" else "No change")
    suites = [each for each in diff.comparisons if not each.untouched]
    if not suites:
        hint = " No suite covers it; --config compares the state machine too."
        return f"{text}.{hint if diff.changes and not diff.comparisons else ''}"
    named = ", ".join(
        each.suite + ("" if each.extent == "complete" else f" ({each.extent})")
        for each in suites
        if each.outcome == diff.behaviour
    )
    if diff.behaviour == "differs":
        return f"{text}. Behaviour differs in {named}."
    if all(each.is_search for each in suites):
        if not any(each.alike for each in suites):
            return f"{text}. Behaviour was not compared."
        return f"{text}. No witness was found, which does not show that the behaviour is the same."
    if diff.behaviour == "same":
        return f"{text}. No changed behaviour in {named}."
    untested = [each.name for each in diff.changes if each.behaviour in ("unknown", "unreached")]
    what = f"{counted(len(untested), 'change')} could not be put to the test"
    gap = what if untested else "not everything could be compared"
    return f"{text}. No difference in behaviour was found, but {gap}."


def _changes(diff: Diff) -> Iterator[str]:
    with_text = sum(each.status == "changed" for each in diff.changes) <= _TEXTS_SHOWN
    for status in "changed", "added", "removed":
        group = [each for each in diff.changes if each.status == status]
        for change in sorted(group, key=lambda each: each.behaviour != "differs"):
            where = f"{change.location.file}:{change.location.line}"
            verdict = f"  {_VERDICTS[change.behaviour]} {change.reason}" if change.behaviour else ""
            yield f"{status:8} {change.name}  ({where}){verdict.rstrip()}"
            if status == "changed" and (with_text or change.behaviour == "differs"):
                yield from _indented(_edited_lines(change), 4)
    yield from _wrapped("affected ", diff.affected)


def _edited_lines(change: SpecChange) -> list[str]:
    """The lines that differ in more than their blanks."""
    old, new = (textwrap.dedent(text).splitlines() for text in (change.old, change.new))
    left, right = ([" ".join(line.split()) for line in lines] for lines in (old, new))
    matcher = difflib.SequenceMatcher(None, left, right)
    edited = []
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            edited += [f"- {line}" for line in old[start:end]]
            edited += [f"+ {line}" for line in new[new_start:new_end]]
    return _cut(edited, _LINES_SHOWN)


def _comparison(comparison: Comparison) -> Iterator[str]:
    is_fruitless = comparison.is_search and comparison.alike and not comparison.witnesses
    parts = ["no witness found" if is_fruitless else _OUTCOMES[comparison.outcome]]
    if alike := sum(comparison.alike.values()):
        parts.append(f"{counted(alike, comparison.unit)} alike")
    if unmatched := sum(comparison.unmatched.values()):
        parts.append(f"{counted(unmatched, comparison.unit)} without a counterpart")
    if comparison.extent != "complete":
        parts.append(comparison.extent)
    yield f"{comparison.suite}: {', '.join(parts)}"
    yield from (f"  notice: {each}" for each in comparison.notices)
    for error in comparison.errors:
        yield from _indented(f"error: {error}".splitlines())
    for witness in comparison.witnesses:
        if not any(_mirrors(witness, other) for other in comparison.witnesses):
            yield from _indented(_witness(witness))


def _mirrors(lost: Witness, added: Witness) -> bool:
    """Whether a lost step is shown already, as what an added one replaces."""
    if not (isinstance(lost, StepWitness) and isinstance(added, StepWitness)):
        return False
    calls = ([(step.action, step.args) for step in each.trace] for each in (lost, added))
    end = lost.trace[-1].state if lost.trace else lost.initial
    opposed = (lost.status, added.status) == ("lost", "added") and lost.count == added.count
    return opposed and next(calls) == next(calls) and end in added.instead


def _witness(witness: Witness) -> Iterator[str]:
    if isinstance(witness, OtherWitness):
        yield f"{witness.subject}: {witness.message}"
        yield from _indented(witness.detail.splitlines())
    elif isinstance(witness, ResultWitness):
        yield from _result(witness)
    else:
        yield from _steps(witness)


def _result(witness: ResultWitness) -> Iterator[str]:
    if witness.args:
        yield f"{witness.subject} differs on {counted(witness.count, 'case')}. The smallest:"
    else:
        yield f"{witness.subject} has another value:"
    yield from _indented(_values(dict(zip(witness.params, witness.args, strict=True))))
    yield f"  old: {_shown(witness.old, 'undefined')}"
    yield f"  new: {_shown(witness.new, 'undefined')}"
    if witness.old is not None and witness.new is not None:
        places = differences(witness.old, witness.new, "result")
        if places[0].path != "result":
            yield from _indented(_places(witness.old, witness.new, "result"))


def _steps(witness: StepWitness) -> Iterator[str]:
    noun = "transition" if witness.trace else "initial state"
    nearest = "The shortest trace:" if witness.trace else "The smallest:"
    yield f"{witness.subject}: {counted(witness.count, noun)} {witness.status}. {nearest}"
    states = [witness.initial, *(step.state for step in witness.trace)]
    calls = [f"{at}. {step.text(_VALUE_WIDTH)}" for at, step in enumerate(witness.trace, 1)]
    if len(calls) > _STEPS_SHOWN:
        calls = ["...", *calls[-_STEPS_SHOWN:]]
    if witness.trace:
        yield from _indented([*calls, "the last step starts from"])
    yield from _indented(_values(states[-2] if witness.trace else states[0]), 4)
    added = witness.status == "added"
    if witness.instead:
        old, new = (witness.instead[0], states[-1]) if added else (states[-1], witness.instead[0])
        yield "  and ends in another state (old -> new)" if witness.trace else "  (old -> new)"
        common = [name for name in new if name in old]
        left, right = (function({name: each[name] for name in common}) for each in (old, new))
        yield from _indented(_places(left, right), 4)
    elif witness.trace:
        effects = _places(function(states[-2]), function(states[-1])) or ["nothing"]
        yield f"  and only in the {'new' if added else 'old'} revision can it change"
        yield from _indented(effects, 4)


def _places(old: Value, new: Value, root: str = "") -> list[str]:
    lines = [
        f"{each.path}: {_shown(each.expected, 'nothing')} -> {_shown(each.actual, 'nothing')}"
        for each in differences(old, new, root)
    ]
    return _cut(lines, _PLACES_SHOWN)


def _revisit(diff: Diff) -> Iterator[str]:
    urgent = [each for each in diff.revisit if each.behaviour != "same"]
    if urgent:
        yield "Python to revisit:"
    for each in sorted(urgent, key=lambda each: each.behaviour != "differs"):
        where = f"  ({each.location})" if each.location else ""
        why = f"{each.name} differs" if each.behaviour == "differs" else f"for {each.name}"
        yield f"  {each.python}{where}  {why}"
    calm = dict.fromkeys(each.python for each in diff.revisit if each.behaviour == "same")
    yield from _wrapped("Python to revisit, though no case shows a difference: ", [*calm], 2)


def _values(values: Valuation) -> list[str]:
    return [f"{name} = {show(value, _VALUE_WIDTH)}" for name, value in values.items()]


def _shown(value: Value | None, otherwise: str) -> str:
    return otherwise if value is None else show(value, _VALUE_WIDTH)


def _cut(lines: list[str], count: int) -> list[str]:
    return lines if len(lines) <= count + 1 else [*lines[:count], f"... {len(lines) - count} more"]


def _indented(lines: Iterable[str], width: int = 2) -> Iterator[str]:
    return (" " * width + line for line in lines)


def _wrapped(label: str, names: list[str], indent: int = 0) -> list[str]:
    margin = " " * (indent or len(label))
    text = label + ", ".join(names) if names else ""
    return textwrap.wrap(text, 100, subsequent_indent=margin, break_long_words=False)
