"""All the files that TLC reads for a model: the user's modules, our wrapper and the config."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING

from tlaconform.actions.machine import Machine
from tlaconform.actions.picks import BARE_CALL_REGISTER, CALL_REGISTER
from tlaconform.actions.staging import Staging
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import explain
from tlaconform.explore.properties import Properties
from tlaconform.explore.workarounds import Workarounds
from tlaconform.project.model import Model
from tlaconform.tlc.messages import Failure
from tlaconform.tlc.recoding import Recoding

if TYPE_CHECKING:
    from jinja2 import Template


class Wrapper:
    """A model staged under one of the templates, with the ways round TLC's bugs that it needs.

    `keywords` are those entries of the user's config, such as `INVARIANT`, that are kept. With
    `PROPERTY`, TLC checks the model's safety properties as it finds states.
    """

    def __init__(
        self,
        template: str,
        model: Model,
        staging: Staging,
        machine: Machine | None,
        keywords: Iterable[str],
        **context: object,
    ) -> None:
        keywords = [*keywords]
        self._properties = Properties(machine) if machine and "PROPERTY" in keywords else None
        self.java_options = Workarounds(model).java_options
        self.notices = [*self._properties.notices] if self._properties else []
        context |= {
            "root": model.spec.root.name,
            "machine": machine,
            "checks": self._properties.checks if self._properties else [],
            "register": CALL_REGISTER,
            "bare_register": BARE_CALL_REGISTER,
        }
        config = [
            # The constants keep their order, which is that of their model values.
            *(f"CONSTANT {entry.text}" for entry in model.config.constants),
            *(machine.overrides if machine else ()),
            *(
                f"{word} {name}"
                for word in keywords
                if word != "PROPERTY"
                for name in model.config.names(word)
            ),
            *(self._properties.config if self._properties else ()),
            f"INIT {staging.prefix}Init",
            f"NEXT {staging.prefix}Next\n",
        ]
        text = _compiled(template, staging.prefix).render(context)
        self.recoding = Recoding(staging.files(text, "\n".join(config)))
        self.files, staging.recoded = self.recoding.files, self.recoding.replaced
        self._model, self._staging, self._lines = model, staging, text.split("\n")
        self._declared = machine.expressions.by_name if machine else {}

    def error(self, failure: Failure) -> TlaconformError:
        """TLC's failure as an error that points into the spec, or at a step expression."""
        failure, staging = self.recoding.failure(failure), self._staging
        if self._properties:
            failure = self._properties.in_users_terms(failure)
        error = explain(failure, self._model, staging)
        if self._properties:
            self._properties.reword(error)
        lines = (each.line for each in failure.positions if each.module == staging.wrapper)
        for name in map(self._definition_at, lines if error.is_about_spec else ()):
            if name in self._declared:
                verb = "rejects" if failure.kind == "parse" else "cannot evaluate"
                return self._declared[name].declaration.error(
                    f"TLC {verb} the expression",
                    "correct it: a variable is its value before the step, and a primed one after",
                    error.detail.replace(staging.prefix, ""),
                )
        return error

    def text(self, first_line: int, first_column: int, last_line: int, last_column: int) -> str:
        """A stretch of the wrapper module, by the places of its first and its last character."""
        *lines, last = self._lines[first_line - 1 : last_line] or [""]
        return "\n".join([*lines, last[:last_column]])[first_column - 1 :]

    def _definition_at(self, line: int) -> str:
        """The name of the definition that a line of the wrapper belongs to."""
        starts = (each for each in reversed(self._lines[:line]) if not each.startswith(" "))
        return next(starts, "").partition("(")[0]


@cache
def _compiled(template: str, prefix: str) -> Template:
    import jinja2

    def text_of(name: str) -> str:
        file = resources.files(__package__) / "templates" / name
        return file.read_text(encoding="utf-8").replace("$", prefix)

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(text_of), trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template(template)
