"""Changing guessed constants until they meet the spec's assumptions. TLC judges every candidate.

One constant is changed at a time, so values that fit only together can be missed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tlaconform.actions.split import conjuncts
from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.stubs.drafts import ModelDraft
from tlaconform.stubs.evidence import values_of
from tlaconform.syntax import tree
from tlaconform.syntax.names import Definition, free_names
from tlaconform.syntax.printer import print_unit
from tlaconform.syntax.tree import Apply, Expr
from tlaconform.values.model import TRUE, Boolean, ModelValue, Value
from tlaconform.values.show import show, sort_key

SMALL_NUMBER = 3

_MAX_ROUNDS = 6
_MAX_MEMBERS = 9
_MAX_CANDIDATES = 2000
_MAX_INTEGER = 2**31 - 1
_SETS, _NUMBERS = "Guess__Sets", "Guess__Numbers"
_INSTANCES = [f"{_SETS} == INSTANCE FiniteSets", f"{_NUMBERS} == INSTANCE Naturals"]


class _Question(NamedTuple):
    """Which values of this set would make a claim true, in the place of one constant."""

    constant: str
    candidates: Expr
    claim: Expr


def claims_of(model: Model) -> list[Expr]:
    """The conjuncts of all assumptions, with each name for a formula replaced by its conjuncts."""
    units = (unit for module in model.modules for unit in module.tree.units)
    assumed = (unit.body for unit in units if isinstance(unit, tree.Assume))
    claims = [part for claim in assumed for part in conjuncts(claim)]
    for claim in claims:
        named = model.scope.lookup(claim.name) if isinstance(claim, Apply) else None
        if isinstance(named, Definition) and not named.params:
            claims += [
                conjunct for conjunct in conjuncts(named.unit.body) if conjunct not in claims
            ]
    # What only an instance or another module can see is beyond the guesses of this model.
    return [claim for claim in dict.fromkeys(claims) if _is_in_sight(claim, model)]


def meet_assumptions(model: Model, draft: ModelDraft) -> None:
    """Change the guesses in rounds, each of which makes more of the assumptions true."""
    search = _GuessSearch(model, draft)
    with suppress(TlaconformError):  # the run on the finished model says what is wrong
        if search.claims and not all(search.evaluate([])[0].values()):
            for _ in range(_MAX_ROUNDS):
                if not search.improve():
                    break


class _GuessSearch:
    def __init__(self, model: Model, draft: ModelDraft) -> None:
        self._model, self._draft = model, draft
        self._constants = [name for name in (*draft.guesses, *draft.unknown) if name.isidentifier()]
        self.claims = claims_of(model) if self._constants else []
        self._resized = {
            f"Guess__Sizes{name}": (name, sizes)
            for name in self._constants
            if (sizes := _in_other_sizes(draft.guesses.get(name, "")))
        }
        """Constants for the sets like a guessed one, since only a config makes model values."""
        self._bound = "value"
        while any(self._bound in module.source.text for module in model.modules):
            self._bound += "_"

    def evaluate(self, questions: list[_Question]) -> tuple[dict[Expr, bool], list[Value | None]]:
        """Whether each claim holds with the present guesses, and the answer to each question."""
        formulas = [*self.claims, *map(self._fitting, questions)]
        units = [tree.OperatorDef(f"Guess__{n}", (), formula) for n, formula in enumerate(formulas)]
        model_values = self._draft.model_values if self._draft.definitions else []
        declared = [f"CONSTANT {name}" for name in (*model_values, *self._resized)]
        sizes = [f"{name} = {text}" for name, (_, text) in self._resized.items()]
        added = [*_INSTANCES, *declared, *self._draft.definitions.values(), *map(print_unit, units)]
        values = values_of(self._model, [*self._draft.entries, *sizes], added)
        results = [values.get(unit.name) for unit in units]
        holds = {claim: result is TRUE for claim, result in zip(self.claims, results, strict=False)}
        return holds, results[len(self.claims) :]

    def improve(self) -> bool:
        """Make one round, and say whether another may help."""
        about = {
            name: [c for c in self.claims if name in free_names(c)] for name in self._constants
        }
        questions = [
            _Question(name, candidates, claim)
            for name, claims in about.items()
            for candidates in dict.fromkeys([*_candidate_sets(name, claims), *self._sizes_of(name)])
            for claim in claims
        ]
        holds, answers = self.evaluate(questions)
        settled: set[Expr] = set()
        for name in reversed(about):  # later constants are usually described by earlier ones
            met: dict[tuple[Expr, Value], list[Expr]] = {}
            for question, answer in zip(questions, answers, strict=True):
                if question.constant == name and isinstance(answer, frozenset):
                    for value in filter(self._can_be_written, answer):
                        met.setdefault((question.candidates, value), []).append(question.claim)
            ranked = sorted(met, key=lambda key: _preference(key[1]))
            best = max(ranked, key=lambda key: self._merit(met[key]), default=None)
            present = self._merit([claim for claim in about[name] if holds[claim]])
            if best and self._merit(met[best]) > present and settled.isdisjoint(about[name]):
                self._assign(name, *best, met[best])
                settled.update(about[name])
                holds |= {claim: claim in met[best] for claim in about[name]}
        return bool(settled) and not all(holds.values())

    def _sizes_of(self, constant: str) -> list[Expr]:
        return [Apply(name) for name, (own, _) in self._resized.items() if own == constant]

    def _merit(self, met: list[Expr]) -> tuple[int, int]:
        """Claims about one constant alone come first, since no other constant can mend them."""
        alone = sum(len(free_names(claim).intersection(self._constants)) == 1 for claim in met)
        return alone, len(met)

    def _can_be_written(self, value: Value) -> bool:
        """A spec without variables gets a cases module, which must extend the spec itself."""
        return bool(self._model.variables) or _fits_a_config(value)

    def _assign(self, name: str, candidates: Expr, value: Value, claims: list[Expr]) -> None:
        draft = self._draft
        draft.definitions.pop(name, None)
        draft.unknown = [other for other in draft.unknown if other != name]
        if _fits_a_config(value):
            draft.guesses[name] = f"= {show(value)}"
        else:
            parts = tuple(self._about_bound(claim, name) for claim in claims)
            body = tree.Junction("/\\", parts) if parts[1:] else parts[0]
            choice = tree.Choose(tree.Bound((self._bound,), candidates), body)
            draft.guesses[name] = f"<- {draft.define(name, choice)}"

    def _fitting(self, question: _Question) -> Expr:
        size = tree.Selection((Apply(_SETS), Apply("Cardinality", (question.candidates,))))
        limit = tree.Number(_MAX_CANDIDATES)
        is_small = tree.Selection((Apply(_NUMBERS), Apply("<", (size, limit))))
        bound = tree.Bound((self._bound,), question.candidates)
        fitting = tree.SetFilter(bound, self._about_bound(question.claim, question.constant))
        return tree.If(is_small, fitting, tree.SetOf(()))

    def _about_bound(self, claim: Expr, constant: str) -> Expr:
        old, new = Apply(constant), Apply(self._bound)
        return tree.rewritten(claim, lambda node: new if node == old else node)


def _candidate_sets(name: str, claims: list[Expr]) -> Iterator[Expr]:
    """The sets of values that the claims name for a constant, and numbers near those in them."""
    numbers = set(range(1, 11))
    for claim in claims:
        inner = {name for node in tree.walk(claim) for name in getattr(node, "names", ())}
        for node in tree.walk(claim):
            if isinstance(node, tree.Number):
                numbers.update(range(max(0, node.value - 1), min(node.value + 1, _MAX_INTEGER) + 1))
            if not isinstance(node, Apply) or len(node.args) != 2:
                continue
            for own, other in node.args, node.args[::-1]:
                if name in free_names(own) and free_names(other).isdisjoint({name, *inner}):
                    if node.name in ("=", "\\subseteq"):
                        yield tree.SetOf((other,))
                    if node.name in ("\\in", "\\subseteq") and own is node.args[0]:
                        yield from (other, Apply("SUBSET", (other,)))
    yield tree.SetOf(tuple(map(tree.Number, sorted(numbers))))


def _in_other_sizes(entry: str) -> str | None:
    """For the guess `= {n_1, n_2}`, the text of `{{n_1}, {n_1, n_2}, {n_1, n_2, n_3}, ...}`."""
    if (found := re.fullmatch(r"= \{(\w*)1, \w+\}", entry)) is None:
        return None
    members = [f"{found[1]}{number}" for number in range(1, _MAX_MEMBERS + 1)]
    sets = (", ".join(members[:size]) for size in range(1, _MAX_MEMBERS + 1))
    return "{{" + "}, {".join(sets) + "}}"


def _is_in_sight(claim: Expr, model: Model) -> bool:
    """Whether the root module knows every name in the claim that some module defines."""
    scopes = [model.scope.spaces.scope(module) for module in model.spec.modules.values()]
    unknown = (name for name in free_names(claim) if name not in model.scope.names)
    return not any(name in scope.names for name in unknown for scope in scopes)


def _preference(value: Value) -> tuple[bool, int, object]:
    """Small values come first, but not the smallest, with which a model has little to show."""
    if isinstance(value, frozenset):
        distance = abs(len(value) - 2)
    else:
        distance = abs(value - SMALL_NUMBER) if isinstance(value, int) else 0
    return not _fits_a_config(value), distance, sort_key(value)


def _fits_a_config(value: Value) -> bool:
    if type(value) is frozenset:
        return all(map(_fits_a_config, value))
    if isinstance(value, str):
        return value.isascii() and show(value) == f'"{value}"'
    return isinstance(value, Boolean | ModelValue) or (isinstance(value, int) and value >= 0)
