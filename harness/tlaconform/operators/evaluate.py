"""From a cases module to each operator's results."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import cast

from tlaconform.actions.staging import Staging
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import explain
from tlaconform.explore.wrapper import Lines, outcome_of, run_wrapper
from tlaconform.operators.cases import Coverage, Subject
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.origin import Origin
from tlaconform.syntax.levels import CONSTANT
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.model import Value, is_finite
from tlaconform.values.show import show, sort_key

_TEMPLATE = "operators.tla.j2"
_MAX_EXPLAINED = 3
"""The text of an error costs a run of TLC."""


def evaluate_operators(model: Model) -> Evaluation:
    evaluation = CacheEntry(Evaluation, model, model.cache_key).get(lambda: _evaluate(model))
    evaluation.origin = replace(evaluation.origin, tool=model.tlc.description)
    return evaluation


def _evaluate(model: Model) -> Evaluation:
    """TLC runs even if every operator's results are known, since it judges the whole module."""
    coverage = Coverage(model)
    origin = Origin(model.spec.root.name, "", notices=tuple(coverage.notices))
    subjects = [each for each in coverage.subjects if each.evaluated]
    entries = {each.name: CacheEntry(Operator, model, coverage.inputs(each)) for each in subjects}
    stored = {name: entry.load() for name, entry in entries.items()}
    cases = {name: each.cases for name, each in stored.items() if each}
    run = _Run(model, [each for each in subjects if each.name not in cases])
    cases |= run.cases()
    origin = replace(origin, notices=(*origin.notices, *run.notices))

    operators = []
    for subject in coverage.subjects:
        if not subject.evaluated and model.levels.of_binding(subject.definition) != CONSTANT:
            continue  # it depends on the state, so it can have no cases
        unit, module = subject.definition.unit, subject.definition.module
        line = module.source.line_of(unit.span.start)
        found = cases.get(subject.name, ())
        operator = Operator(subject.name, subject.params, module.name, line, found)
        if subject.cases and not found:
            operator = replace(operator, error="its cases are empty")
        elif found and all(case.result is None for case in found):
            operator = replace(operator, error=run.why_undefined(subject))
        elif subject.evaluated and not stored[subject.name]:
            entries[subject.name].store(operator)
        operators.append(operator)
    constants = run.lines.constants
    return Evaluation(
        origin, {n: constants[n] for n in model.constants if n in constants}, operators
    )


class _Run:
    """One run of TLC on every case of some operators."""

    def __init__(self, model: Model, subjects: list[Subject]) -> None:
        self.model, self.subjects = model, subjects
        self.staging = Staging(model.spec)
        self.lines = Lines(self.staging)
        self._rows: dict[int, dict[Value, Value | None]] = defaultdict(dict)
        self._is_set: dict[str, bool] = {}
        self._explained = 0
        self.notices: tuple[str, ...] = ()

    def cases(self) -> dict[str, tuple[Case, ...]]:
        wrapped = [each.wrapped(self.staging.prefix) for each in self.subjects]
        context = {"operators": wrapped, "question": ""}
        outcome = run_wrapper(self.model, self.staging, _TEMPLATE, context, self._feed)
        if outcome.failure:
            raise explain(outcome.failure, self.model, self.staging)
        self.notices = outcome.notices
        return {
            each.name: self._cases(each, self._rows[at]) for at, each in enumerate(self.subjects)
        }

    def why_undefined(self, subject: Subject) -> str:
        self._explained += bool(subject.cases)
        if subject.cases and self._explained <= _MAX_EXPLAINED:
            prefix, cases = self.staging.prefix, subject.cases.name
            each, is_set = f"{prefix}e", self._is_set[subject.name]
            result = subject.applied_to(each if is_set else f"{cases}[{each}]", prefix)
            domain = cases if is_set else f"DOMAIN {cases}"
            if error := self._ask(f"\\A {each} \\in {domain} : {prefix}TLC!PrintT({result})"):
                return f"{error.location}: {error.detail}"
        return "TLC cannot evaluate it, or its value is not finite"

    def _ask(self, question: str) -> TlaconformError | None:
        """What TLC says is wrong with an expression."""
        context = {"operators": [], "question": question}
        failure = run_wrapper(self.model, self.staging, _TEMPLATE, context, lambda _: True).failure
        return explain(failure, self.model, self.staging) if failure else None

    def _feed(self, lines: list[str]) -> bool:
        for line in lines:
            kind = line[self.lines.kind_at]
            if kind == "c":
                self.lines.constant(line)
                continue
            number, *rest = map(self.lines.value, self.lines.fields(line))
            if kind == "r":
                result = outcome_of(rest[1])
                self._rows[cast("int", number)][rest[0]] = result if is_finite(result) else None
            else:
                self._is_set[self.subjects[cast("int", number)].name] = kind == "s"
        return True

    def _cases(self, subject: Subject, rows: dict[Value, Value | None]) -> tuple[Case, ...]:
        if subject.name not in self._is_set:
            name = subject.cases.name if subject.cases else subject.name
            error = self._ask(f"{self.staging.prefix}TLC!Assert({name} = {name}, 0)")
            raise self._error(
                subject,
                "cannot be listed by TLC",
                "make it a finite set of tuples, or a sequence if they cannot be compared",
                error.detail if error else "",
            )
        cases = []
        for args in sorted(rows, key=sort_key) if self._is_set[subject.name] else rows:
            if not isinstance(args, tuple) or len(args) != len(subject.params):
                shape = ", ".join(name for name, _ in subject.params)
                message = f"holds {show(args, 80)}, which is not a tuple of the arguments"
                raise self._error(subject, message, f"write each case as <<{shape}>>")
            for arg, (param, arity) in zip(args, subject.params, strict=True):
                known = [each.name for each in subject.named if len(each.params) == arity]
                if arity and arg not in known:
                    message = f"gives {show(arg, 80)} for the operator {param}"
                    fix = f"give, in quotes, the name of a definition with {arity} parameter(s)"
                    raise self._error(subject, message, fix)
            cases.append(Case(args, rows[args]))
        return tuple(cases)

    def _error(self, subject: Subject, message: str, fix: str, detail: str = "") -> TlaconformError:
        cases = subject.cases or subject.definition
        where = cases.module.locate(cases.unit)
        return TlaconformError(f"{cases.name} {message}", location=where, detail=detail, fix=fix)
