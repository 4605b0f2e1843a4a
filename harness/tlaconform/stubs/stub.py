"""One definition in a file of stubs, and its text."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import jinja2

from tlaconform.stubs.docstrings import Stamp
from tlaconform.values.python_source import INDENT, Snippet

Kind = Literal["type", "constant", "function", "driver"]

_WIDTH = 88
IMPORTS = {
    "Callable": "collections.abc",
    "Mapping": "collections.abc",
    "dataclass": "dataclasses",
    "Path": "pathlib",
    "Any": "typing",
    "Literal": "typing",
    "TypedDict": "typing",
    "ModelValue": "tlaconform",
}
BUILTINS = frozenset(["bool", "int", "str", "tuple", "frozenset", "dict", "hash", "range"])


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("tlaconform.stubs"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def render(template: str, **context: object) -> str:
    return _templates().get_template(f"{template}.j2").render(context)


@dataclass(frozen=True)
class Stub:
    """A generated definition: a type, a constant, a function, the driver or one of its methods."""

    kind: Kind
    name: str
    head: str
    """An assignment, or what precedes the block of a function or a class."""
    text: str
    """What its docstring says."""
    block: tuple[str, ...] = ()
    """The lines under the docstring. An assignment has none, and a function may do without."""
    other_names: tuple[str, ...] = ()
    """The other names under which a check would find this definition."""
    outer: tuple[str, ...] = ()
    """The methods for outer definitions, any of which makes this one needless."""
    inner: tuple[tuple[str, ...], ...] = ()
    """For each branch of the action, the methods that would take it in place of this one."""
    guard_choices: frozenset[str] = frozenset()
    """The further parameters that this method may have, each of which makes a choice of a guard."""
    methods: tuple[Stub, ...] = ()
    attributes: tuple[str, ...] = ()
    """Assignments for the top of a new class. They are the user's, so no stamp covers them."""
    advice: str = ""
    """Comments for the top of a new class. They are the user's from then on."""
    helpers: tuple[Stub, ...] = ()
    """Methods that follow this one in a new class. They too are the user's from then on."""
    spared: frozenset[str] = frozenset()
    """The methods that are neither added to a class that exists nor marked as removed."""

    def is_needless(self, bound: Collection[str]) -> bool:
        """Whether the runner would find all that it needs among these names."""
        if any(name in bound for name in (self.name, *self.other_names, *self.outer)):
            return True
        return bool(self.inner) and all(
            any(name in bound for name in names) for names in self.inner
        )

    @cached_property
    def source(self) -> str:
        """Its docstring is empty, as the text depends on the indentation and what is there."""
        return render("stub.py", stub=self)

    @property
    def docstring(self) -> str:
        return f"{self.text}\n\n{self.stamp}"

    @cached_property
    def stamp(self) -> Stamp:
        return Stamp.of(self.source, self.text)


def laid_out(code: Snippet, depth: int = 0) -> str:
    """The lines that the usual formatters would leave at this depth, without that indentation."""
    return "\n".join(code.lines(width=_WIDTH - len(INDENT * depth), fills=False))
