"""Which operators a cases module covers, and all that each one's results depend on."""

from __future__ import annotations

from dataclasses import dataclass

from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.statespace.space import Expression
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.meaning import strings_in, text_of
from tlaconform.syntax.names import Definition, definitions, dependencies
from tlaconform.values.show import show

SUFFIX = "Cases"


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

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def listing(self) -> Expression:
        """The expression for its cases: a set or a sequence of tuples of arguments."""
        return Expression(self.cases.name if self.cases else "{<<>>}")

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

    def _operator(self, name: str, arity: int, prefix: str) -> str:
        params = ", ".join(f"{prefix}a{index}" for index in range(arity))
        fitting = [each.name for each in self.named if len(each.params) == arity]
        arms = [f"{name} = {show(each)} -> {each}({params})" for each in fitting]
        return f"LAMBDA {params} : CASE {' [] '.join(arms or ['FALSE -> FALSE'])}"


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

    @property
    def notices(self) -> list[str]:
        return [
            f"{name} is not used: there is no operator {name.removesuffix(SUFFIX)} with parameters"
            for name in self._unused()
        ]

    def _unused(self) -> list[str]:
        """The definitions that look like cases and serve no operator."""
        used = dependencies(
            each for one in self.subjects for each in (one.definition, one.cases) if each
        )
        return [n for n, each in self._visible.items() if n.endswith(SUFFIX) and each not in used]

    def inputs(self, subject: Subject) -> object:
        """All that the subject's results depend on, whatever the layout and the other operators."""
        roots = [
            subject.definition,
            *filter(None, [subject.cases]),
            *subject.named,
            *self.model.replacing,
        ]
        meanings, config = self.model.meanings, [each.text for each in self.model.config.constants]
        return subject.name, meanings.digest(roots), meanings.reading_order(roots), config

    def _subject(self, definition: Definition) -> Subject:
        unit, cases = definition.unit, self._visible.get(definition.name + SUFFIX)
        params = tuple((each.name, each.arity) for each in definition.params)
        if cases and isinstance(unit, tree.FunctionDef):
            names = (
                ("_".join(each.names),) if each.is_tuple else each.names for each in unit.bounds
            )
            params = tuple((name, 0) for each in names for name in each)
        if not params:
            constant = self.model.levels.of_binding(definition) == CONSTANT
            return Subject(definition, params, None, constant)
        if cases is None:
            return Subject(definition, params, None, False)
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
        return Subject(definition, params, cases, True, tuple(named))
