"""Which operators a cases module covers, and all that each one's results depend on."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, groupby, islice
from operator import itemgetter

from tlaconform.errors import TlaconformError
from tlaconform.explore.evaluator import Evaluator
from tlaconform.project.model import Model
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.space import Expression
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.meaning import strings_in, text_of
from tlaconform.syntax.names import Definition, definitions, dependencies
from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import Fn, Value, entries, is_finite
from tlaconform.values.operator_tables import table_in
from tlaconform.values.show import show

SUFFIX = "Cases"
_CHUNK = 200
"""So many cases go to TLC at once. Later ones can then name the values that it has learnt."""
_LIKENESS = 0.85
"""So much alike are two names if one is taken for a misspelling of the other."""
_INFINITE = ("Nat", "Int", "Seq")
_IMPURE = {("TLC", "TLCGet"), ("TLC", "JavaTime"), ("TLCExt", "TLCGetAndSet")}
"""They read TLC's registers or the clock."""


@dataclass(frozen=True)
class Subject:
    """One operator of the spec."""

    definition: Definition
    params: tuple[tuple[str, int], ...]
    cases: Definition | None
    evaluated: bool
    """It has cases, or needs none."""
    named: tuple[Definition, ...] = ()
    """The definitions that its cases may name for a parameter that is an operator."""
    variables: tuple[str, ...] = ()
    """Those of the spec, in TLC's order."""

    @property
    def name(self) -> str:
        return self.definition.name

    @cached_property
    def arities(self) -> list[int]:
        return [arity for _, arity in self.params]

    @property
    def listing(self) -> Expression:
        """The expression for its cases: a set or a sequence of tuples of arguments."""
        return Expression(self.cases.name if self.cases else "{}" if self.params else "{<<>>}")

    def application(self, prefix: str) -> Expression:
        """The expression for its result on the arguments of one case."""
        names = tuple(f"{prefix}p{index}" for index in range(len(self.params)))
        args = [
            self._operator(name, arity, prefix) if arity else name
            for name, (_, arity) in zip(names, self.params, strict=True)
        ]
        opening, closing = "()" if isinstance(self.definition.unit, tree.OperatorDef) else "[]"
        text = f"{self.name}{opening}{', '.join(args)}{closing}" if args else self.name
        return Expression(text, names)

    def split(self, args: Arguments) -> tuple[Arguments, Valuation]:
        """The operator's own arguments, and the state if the case ends in one."""
        own, rest = args[: len(self.params)], args[len(self.params) :]
        state = dict(entries(rest[0])) if rest and isinstance(rest[0], Fn) else {}
        return own, {name: state[name] for name in self.variables if name in state}

    def inputs_for_tlc(self, args: Arguments) -> tuple[Arguments, Arguments]:
        """The values of the variables, and those of the parameters of `application`."""
        if len(args) == len(self.params) and not any(self.arities):
            return (), args
        own, state = self.split(args)
        pairs = zip(own, self.params, strict=True)
        return (*state.values(),), tuple(_for_tlc(arg) if n else arg for arg, (_, n) in pairs)

    def results(
        self, evaluator: Evaluator, application: Expression, cases: Iterable[Arguments]
    ) -> list[Value | None]:
        """TLC's result for each case; None where there is none, or it is not finite."""
        results: list[Value | None] = []
        for state, group in groupby(map(self.inputs_for_tlc, cases), itemgetter(0)):
            while chunk := [args for _, args in islice(group, _CHUNK)]:
                results += evaluator.results(application, chunk, state)
        return [each if is_finite(each) else None for each in results]

    def _operator(self, name: str, arity: int, prefix: str) -> str:
        """The text of the operator that a parameter stands for, in the form of `_for_tlc`."""
        params = ", ".join(f"{prefix}a{index}" for index in range(arity))
        fitting = [each.name for each in self.named if len(each.params) == arity]
        arms = [f"IF {name}[1] = {show(each)} THEN {each}({params}) ELSE " for each in fitting]
        row = f"{prefix}row"
        fits = f"{row} \\in DOMAIN {name}[2] : {name}[2][{row}][1] = <<{params}>>"
        looked_up = f"IF \\E {fits} THEN {name}[2][CHOOSE {fits}][2] ELSE {name}[3]"
        return f"LAMBDA {params} : {''.join(arms)}{looked_up}"


def _for_tlc(operator: Value) -> Value:
    """A name and a table get one form, since TLC cannot tell a string from a record."""
    if (table := table_in(operator)) is None:
        return operator, (), ()
    return "", tuple((row[:-1], row[-1]) for row in table.rows), table.otherwise


class CasesModule:
    """The spec's operators as the cases module sees them."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._visible = {each.name: each for each in definitions(model.scope)}
        module = model.spec.modules.get(model.settings.spec.stem)
        own = definitions(model.scope.spaces.scope(module)) if module else []
        if module is None or not all(each.name in self._visible for each in own):
            root, name = model.spec.root, model.settings.spec.stem
            raise TlaconformError(
                f"the cases module does not extend {name}",
                location=root.locate(root.tree),
                fix=f"add `EXTENDS {name}`",
            )
        names = {each.name for each in own}
        self.subjects = [
            self._subject(each)
            for each in own
            if not (each.name.endswith(SUFFIX) and each.name.removesuffix(SUFFIX) in names)
        ]
        # The cases module may give an infix operator, or an instance's, a name and cases.
        wrappers = (self._visible.get(name.removesuffix(SUFFIX)) for name in self._unused())
        self.subjects += [self._subject(each) for each in wrappers if each and each.params]

    def require_all_cases_used(self) -> None:
        """Refuse a definition that was meant as cases, and whose name fits no operator."""
        if self.model.settings.auto:
            return
        model, own = self.model, {each.name for each in self.subjects}
        used = {
            other for each in self._visible.values() for other in each.uses if other is not each
        }
        used.update(each.cases for each in self.subjects if each.cases)
        wanted = [each.name + SUFFIX for each in self.subjects if each.params and not each.cases]
        by_letters = {name.lower().replace("_", ""): name for name in wanted}
        elsewhere = " ".join([*model.config_names, *model.settings.domains])
        for name, each in self._visible.items():
            if each in used or each.params or name in re.findall(r"\w+", elsewhere):
                continue
            letters = name.lower().replace("_", "")
            close = get_close_matches(letters, by_letters, n=1, cutoff=_LIKENESS)
            is_misspelt = close and ("cas" in letters or name not in own)
            is_in_library = each.module.standard or model.is_in_library(each.module)
            if (is_misspelt or (name.endswith(SUFFIX) and name not in own)) and not is_in_library:
                fix = f"did you mean {by_letters[close[0]]}?" if close else ""
                raise TlaconformError(
                    f"{name} gives cases to no operator with parameters",
                    location=each.module.locate(each.unit),
                    fix=fix or f"call it <Operator>{SUFFIX}, or remove it",
                )

    def _unused(self) -> list[str]:
        """The definitions that look like cases and serve no operator."""
        if self.model.settings.auto:
            return []
        used = dependencies(
            each for one in self.subjects for each in (one.definition, one.cases) if each
        )
        return [n for n, each in self._visible.items() if n.endswith(SUFFIX) and each not in used]

    def varies_with(self, roots: Iterable[Definition]) -> str:
        """The first operator behind these definitions that is no function of its arguments."""
        model, roots = self.model, [*roots]
        used = (e for e in dependencies(roots, model.in_effect) if isinstance(e, Definition))
        impure = (each.name for each in used if (each.module.name, each.name) in _IMPURE)
        return next(chain(model.random_operators(roots), impure), "")

    def _subject(self, definition: Definition) -> Subject:
        settings, variables = self.model.settings, self.model.variables
        unit, cases = definition.unit, self._visible.get(definition.name + SUFFIX)
        cases = None if settings.auto else cases
        params = tuple((each.name, each.arity) for each in definition.params)
        if isinstance(unit, tree.FunctionDef) and (cases or self._is_unlistable(definition)):
            names = (
                ("_".join(each.names),) if each.is_tuple else each.names for each in unit.bounds
            )
            params = tuple((name, 0) for each in names for name in each)
        if not params:
            constant = self.model.levels.of_binding(definition) == CONSTANT
            return Subject(definition, params, None, constant, variables=variables)
        if cases is None:
            return Subject(definition, params, None, False, variables=variables)
        if cases.params:
            raise TlaconformError(
                f"{cases.name} has parameters",
                location=cases.module.locate(cases.unit),
                fix="define it as a set or a sequence of argument tuples",
            )
        named: list[Definition] = []
        if any(arity for _, arity in params):
            nodes = filter(None, map(text_of, dependencies([cases])))
            strings = {text for node in nodes for text in strings_in(node)}
            named = [
                each
                for name, each in self.model.scope.names.items()
                if name in strings and isinstance(each, Definition) and each.params
                if not any(param.arity for param in each.params) and not each.unit.local
            ]
        return Subject(definition, params, cases, True, tuple(named), variables)

    def _is_unlistable(self, function: Definition) -> bool:
        """Whether a function with an infinite domain is to get generated cases."""
        assert isinstance(function.unit, tree.FunctionDef)
        used = dependencies(e for b in function.unit.bounds for e in function.scope.uses(b))
        names = {each.name for each in used if isinstance(each, Definition)}
        return self.model.settings.generates and not names.isdisjoint(_INFINITE)
