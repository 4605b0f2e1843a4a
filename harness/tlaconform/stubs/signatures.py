"""A function or a method that is to be written, before its types have names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from tlaconform.stubs.annotations import Annotations
from tlaconform.stubs.shapes import Shape
from tlaconform.stubs.stub import Stub, laid_out
from tlaconform.values.names import python_name
from tlaconform.values.python_source import brackets

AMBIGUOUS = frozenset("lIO")
"""Linters refuse these names."""


@dataclass(frozen=True)
class Parameter:
    name: str
    """As the spec spells it."""
    shape: Shape
    takes: tuple[Shape, ...] = ()
    """If it is an operator, the shapes of its arguments; `shape` is then that of its result."""
    is_optional: bool = False

    def annotation(self, types: Annotations) -> str:
        own = types.of(self.shape, self.name)
        if self.takes:
            takes = brackets("[", (types.of(shape, "") for shape in self.takes), "]")
            callable_ = brackets(f"{types.spelled('Callable')}[", [takes, own], "]")
            return str(callable_) if len(str(callable_)) < 64 else types.brief(callable_, self.name)
        return f"{own} | None = None" if self.is_optional else own


@dataclass(frozen=True)
class Signature:
    name: str
    text: str
    other_names: tuple[str, ...] = ()
    params: tuple[Parameter, ...] = ()
    keywords: tuple[Parameter, ...] = ()
    result: Shape | None = None
    subject: str = ""
    """The name of the operator."""
    reads_state: bool = False
    outer: tuple[str, ...] = ()
    inner: tuple[tuple[str, ...], ...] = ()
    guard_choices: frozenset[str] = frozenset()

    @property
    def places(self) -> Iterator[tuple[str, Shape]]:
        for param in (*self.params, *self.keywords):
            yield param.name, param.shape
            yield from (("", shape) for shape in param.takes)
        if self.result:
            yield "" if self.params else self.subject, self.result

    def stub(self, types: Annotations, state: str, *, is_method: bool = False) -> Stub:
        items = ["self"] if is_method else []
        reserved = [*items, "state"] if self.reads_state else [*items]
        keywords = _declared(self.keywords, types, reserved)
        reserved += AMBIGUOUS
        items += _declared(self.params, types, reserved)
        if self.reads_state:
            keywords.append(f"state: {state}")
        if keywords:
            items += ["*", *keywords]
        result = types.of(self.result, f"{self.subject}Result") if self.result else "None"
        stub = defined(self.name, items, result, self.text, is_method=is_method)
        stub = replace(stub, guard_choices=self.guard_choices)
        return replace(stub, other_names=self.other_names, outer=self.outer, inner=self.inner)


def defined(name: str, params: Iterable[str], result: str, text: str, *, is_method: bool) -> Stub:
    head = laid_out(brackets(f"def {name}(", params, f") -> {result}:"), int(is_method))
    return Stub("function", name, head, text)


def _declared(params: Iterable[Parameter], types: Annotations, taken: list[str]) -> list[str]:
    """Each parameter with its annotation, under a name that is added to `taken`."""
    declared = []
    for param in params:
        name = python_name(param.name)
        while name in taken:
            name += "_"
        taken.append(name)
        declared.append(f"{name}: {param.annotation(types)}")
    return declared
