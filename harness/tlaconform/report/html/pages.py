"""A document as one HTML page. Users' text reaches it only through `_as_text`."""

from __future__ import annotations

import base64
import hashlib
from functools import partial
from importlib.resources import files
from itertools import count
from typing import Any

import jinja2
from markupsafe import Markup

from tlaconform._version import __version__
from tlaconform.files import MEGABYTE
from tlaconform.report import why
from tlaconform.report.document import Document, Side, View, shown
from tlaconform.report.html import diagram, drawing, marks, rules, steps, tables
from tlaconform.report.html.limits import Limits
from tlaconform.report.text import capital, counted, printable

MAX_BYTES = 4 * MEGABYTE


def page(document: Document) -> str:
    """Render the page, with less detail each time until it fits `MAX_BYTES`."""
    limits = Limits()
    while True:
        environment = _environment()
        environment.globals.update(_helpers(limits))
        chunks, size = [], 0
        for chunk in environment.get_template("page.html").generate(document=document):
            chunks.append(chunk)
            size += len(chunk.encode())
            if size > MAX_BYTES and limits != limits.halved():
                break
        else:
            return "".join(chunks)
        limits = limits.halved()


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    folder = files(__package__) / "templates"
    style, script = ((folder / name).read_text("utf-8") for name in ("page.css", "page.js"))
    environment.filters["capital"] = capital
    environment.globals.update(
        style=Markup(style),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        version=__version__,
        counted=counted,
        on_page=partial(shown, view=View.PAGE),
        draw=drawing.draw,
        marked_text=marks.marked_text,
        marked_source=rules.marked_source,
        why_wording=why,
        Side=Side,
    )
    return environment


def _helpers(limits: Limits) -> dict[str, Any]:
    return {
        "limits": limits,
        "shortened": limits != Limits(),
        "new_id": partial(next, count(1)),
        "side_by_side": partial(tables.side_by_side, limits),
        "difference_table": partial(tables.of_differences, limits),
        "lay_out": partial(diagram.lay_out, limits),
        "panels_of": partial(steps.panels_of, limits),
    }


@jinja2.pass_context
def _as_text(context: jinja2.runtime.Context, value: object) -> object:
    """Control characters become escapes and long texts are cut. Jinja then escapes markup."""
    if isinstance(value, Markup):
        return value
    text, limit = str(value), context["limits"].text
    return printable(text[:limit]) + ("…" if len(text) > limit else "")
