"""A model loaded in a running TLC, whose failures are errors in the user's terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, cast

from tlaconform.actions.machine import Machine
from tlaconform.actions.staging import Staging
from tlaconform.explore import libraries
from tlaconform.explore.wrapper import Wrapper
from tlaconform.project.java_code import options_name_files
from tlaconform.project.model import Model
from tlaconform.project.settings import DEFAULT_TIMEOUT
from tlaconform.statespace.space import Expression
from tlaconform.tlc.jvm import Program
from tlaconform.tlc.link import Link, LinkFailure
from tlaconform.tlc.link_pool import Kinship
from tlaconform.tlc.link_values import LinkValues
from tlaconform.values.model import Value


class Evaluator:
    """Evaluates expressions over the link. Use it in a `with` block, at whose end TLC is let go.

    TLC parses only once, so it must be told all the `expressions` at the start. With a `machine`,
    its link also answers about states, under those entries of the config that `keywords` name.
    """

    def __init__(
        self,
        model: Model,
        expressions: Iterable[Expression] = (),
        *,
        staging: Staging | None = None,
        machine: Machine | None = None,
        keywords: Iterable[str] = (),
        timeout: float | None = None,
        is_long: bool = False,
        is_sequel: bool = False,
    ) -> None:
        """A sequel asks about a model that TLC may just have run, and keeps the same classes."""
        self._kinship = Kinship(
            model.variants or model.cache_key, is_sequel or bool(model.variants)
        )
        self.model = model
        self.staging = staging = machine.staging if machine else staging or Staging(model.spec)
        expressions = [*expressions, *map(Expression, model.constants)]
        self._names = {each: staging.fresh("Expression") for each in expressions}
        self._wrapper = Wrapper(
            "link.tla.j2", model, staging, machine, keywords, expressions=self._names
        )
        self._timeout = timeout or model.settings.timeout or DEFAULT_TIMEOUT
        self._is_long = is_long
        self._class_path: list[Path] = []
        self._warnings: list[str] = []
        """Those of TLC's start, which tell of Java code that it left out."""

    def __enter__(self) -> Self:
        with self.explaining():
            *attempts, last = libraries.class_paths(self.model)
            for class_path in attempts:
                try:
                    return self._load(class_path)
                except LinkFailure as error:
                    if not libraries.is_unfit_code(error.failure):
                        raise
            return self._load(last)

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)

    @property
    def notices(self) -> list[str]:
        """What a reader of TLC's answers must know."""
        unused = libraries.unused_java(self.model, self._class_path, self._warnings)
        return [*unused, *self._wrapper.notices]

    def name_of(self, expression: Expression) -> str:
        """The name of an expression's definition in the wrapper."""
        return self._names[expression]

    def wrapper_text(self, module: str, *corners: int) -> str:
        """The text between two lines and columns of the wrapper, without our prefix."""
        is_ours = module == self.staging.wrapper
        return self._wrapper.text(*corners).replace(self.staging.prefix, "") if is_ours else ""

    def constants(self) -> dict[str, Value]:
        """The values that the config decides, as far as TLC can evaluate them."""
        values = {name: self.results(Expression(name), [()])[0] for name in self.model.constants}
        return {name: value for name, value in values.items() if value is not None}

    def results(
        self, expression: Expression, cases: Iterable[Sequence[Value]], state: Sequence[Value] = ()
    ) -> list[Value | None]:
        """The value of an expression for each list of arguments; None where it has none."""
        with self.explaining():
            return self.link.evaluate(self._names[expression], cases, state)

    def value(
        self,
        expression: Expression,
        arguments: Sequence[Value] = (),
        before: Sequence[Value] = (),
        after: Sequence[Value] = (),
    ) -> Value:
        """One value, or a `TlcError` that says why there is none.

        `before` has the values of the variables, in their order, and `after` those of the primed.
        """
        with self.explaining():
            name = self._names[expression]
            (value,) = self.link.evaluate(name, [arguments], before, after, must_succeed=True)
        return cast("Value", value)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a failure of the link into an error that points into the user's files."""
        try:
            yield
        except LinkFailure as error:
            failure = libraries.with_library_notes(
                error.failure, self.model, self._class_path, self._warnings
            )
            raise self._wrapper.error(failure) from None

    def _load(self, class_path: list[Path]) -> Self:
        model, wrapper, staging = self.model, self._wrapper, self.staging
        self._class_path = class_path
        program = Program(
            tlc=model.tlc,
            files=wrapper.files,
            properties=wrapper.java_options,
            class_path=class_path,
            is_long=self._is_long,
            # Java code of the user's may leave anything behind, or be changed between two specs.
            is_reusable=not (class_path or options_name_files()),
        )
        with ExitStack() as stack:
            values = LinkValues(wrapper.recoding)
            self.link = Link(stack, program, values, timeout=self._timeout, kinship=self._kinship)
            try:
                seed = model.settings.seed if model.settings.simulate else 0
                self.link.load(staging.root, [f"{staging.prefix}last", *model.variables], seed)
            finally:
                self._warnings = self.link.warnings
            self._stack = stack.pop_all()
        return self
