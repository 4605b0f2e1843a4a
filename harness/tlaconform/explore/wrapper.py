"""Running TLC on a wrapper around the user's spec, and reading the lines that it prints."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from tlaconform.actions.staging import Staging, render
from tlaconform.errors import ToolError
from tlaconform.explore.staged_run import run_staged
from tlaconform.project.model import Model
from tlaconform.project.settings import DEFAULT_TIMEOUT
from tlaconform.tlc.run import Outcome
from tlaconform.values.model import Fn, Opaque, Value
from tlaconform.values.read import Reader

_ESCAPE = re.compile(r"\\(.)")


def run_wrapper(
    model: Model,
    staging: Staging,
    template: str,
    context: Mapping[str, object],
    on_lines: Callable[[list[str]], bool],
    *,
    config: Sequence[str] = (),
    options: Sequence[str] = (),
    long_run: bool = False,
) -> Outcome:
    """`config` holds the lines that follow the user's constants, which keep their order."""
    common = {"module": staging.wrapper, "root": model.spec.root.name, "constants": model.constants}
    wrapper = render(template, {**context, **common, "p": staging.prefix})
    timeout = model.settings.timeout or DEFAULT_TIMEOUT
    return run_staged(
        model,
        staging,
        wrapper,
        on_lines,
        timeout=timeout,
        config=config,
        options=options,
        long_run=long_run,
    )


class Lines:
    """Takes apart `<<"PREFIXk", field, "PREFIX", field, ...>>`, printed as one string."""

    def __init__(self, staging: Staging) -> None:
        self.kind_at = len(f'"<<\\"{staging.prefix}')
        """The index in a line of the letter that gives its kind."""
        self.constants: dict[str, Value] = {}
        self._separator = f', \\"{staging.prefix}\\", '
        self._opener = f', <<\\"{staging.prefix}\\", '
        self._start = self.kind_at + len('k\\", ')
        self._reader = Reader()

    def fields(self, line: str) -> list[str]:
        return self._inside(line).split(self._separator)

    def sparse_fields(self, line: str) -> list[str | None]:
        """Those of `<<"PREFIXk", <<...>>, 0, <<"PREFIX", field>>, ...>>`, with None for a 0."""
        fields: list[str | None] = []
        for piece in self._inside(line).split(self._opener):
            text, end, zeros = piece.rpartition(">>")
            fields += [text if fields else text + end, *[None] * zeros.count("0")]
        return fields

    def _inside(self, line: str) -> str:
        if not line.endswith('>>"'):
            raise ToolError("TLC's output is garbled", detail=line[:200], fix="run it again")
        return line[self._start : -3]

    def value(self, field: str) -> Value:
        if field.endswith(">]") and field.startswith("({} :> "):
            return Opaque(field)  # TLC gave up on an attempt when it had begun to print the value
        if "\\\\" in field:
            return self._reader.read(_ESCAPE.sub(r"\1", field))
        return self._reader.read(field.replace('\\"', '"'))

    def constant(self, line: str) -> None:
        name, value = map(self.value, self.fields(line))
        self.constants[str(name)] = value


def outcome_of(attempt: Value) -> Value | None:
    """The value inside what `cloning.attempted` wrote, or None if it had none."""
    if not isinstance(attempt, Fn):
        return None
    ((_, value),) = attempt.items()
    return None if _is_formula(value) else value


def _is_formula(value: Value | None) -> bool:
    """Whether a part of it is one that TLC failed to evaluate, and printed as an expression."""
    if isinstance(value, Opaque):
        return "<expression " in value.text
    return isinstance(value, tuple | frozenset) and any(map(_is_formula, value))
