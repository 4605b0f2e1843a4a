"""All the files that TLC reads for a model: the user's modules, our wrapper and the config."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING

from tlaconform.actions.machine import Machine
from tlaconform.actions.picks import CALL_REGISTER
from tlaconform.actions.staging import Staging
from tlaconform.explore.workarounds import Workarounds
from tlaconform.project.model import Model
from tlaconform.tlc.recoding import Recoding

if TYPE_CHECKING:
    from jinja2 import Template


class Wrapper:
    """A model staged under one of the templates, with the ways round TLC's bugs that it needs.

    `keywords` are those entries of the user's config, such as `INVARIANT`, that are kept.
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
        workarounds = Workarounds(model)
        staging.evaluate_eagerly(workarounds.lazy_functions())
        self.java_options, self.notices = workarounds.java_options, workarounds.notices
        context |= {
            "root": model.spec.root.name,
            "machine": machine,
            "needs_eager": staging.needs_eager,
            "register": CALL_REGISTER,
        }
        config = [
            # The constants keep their order, which is that of their model values.
            *(f"CONSTANT {entry.text}" for entry in model.config.constants),
            *(machine.overrides if machine else ()),
            *(f"{word} {name}" for word in keywords for name in model.config.names(word)),
            f"INIT {staging.prefix}Init",
            f"NEXT {staging.prefix}Next\n",
        ]
        text = _compiled(template, staging.prefix).render(context)
        self.recoding = Recoding(staging.files(text, "\n".join(config)))
        self.files = self.recoding.files


@cache
def _compiled(template: str, prefix: str) -> Template:
    import jinja2

    text = (resources.files(__package__) / "templates" / template).read_text(encoding="utf-8")
    compiled: jinja2.Template = jinja2.Template(
        text.replace("$", prefix), trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return compiled
