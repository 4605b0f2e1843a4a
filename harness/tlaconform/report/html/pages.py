"""The page for each kind of result. Users' text reaches it only through `_as_text`."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from itertools import count
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from tlaconform._version import __version__
from tlaconform.checking.results import SuiteResult, overall
from tlaconform.errors import TlaconformError
from tlaconform.files import MEGABYTE
from tlaconform.judging.mismatch import Mismatch
from tlaconform.mutation.results import STATUSES, MutationResult
from tlaconform.report import cases, revisions, timelines, validation, why, wording
from tlaconform.report.html import drawing, marks, rules, steps, tables
from tlaconform.report.html.graph import part_to_draw
from tlaconform.report.html.lanes import lanes_of
from tlaconform.report.html.limits import Limits
from tlaconform.report.sources import Sources
from tlaconform.report.text import counted, printable
from tlaconform.revisions.results import Diff, Regression
from tlaconform.validation.results import Validation

MAX_BYTES = 4 * MEGABYTE
_URGENCY = {"disagree": 0, "error": 1, "agree": 2}


class TracedSuites(NamedTuple):
    """The results of `trace`. No code took part, so their page speaks of no agreement."""

    results: Sequence[SuiteResult]


def page(subject: object) -> str:
    match subject:
        case TlaconformError():
            return _page("results", **_suites([]), errors=[subject])
        case TracedSuites():
            return _page("recording", **_suites(subject.results))
        case list():
            return _page("results", **_suites(subject), errors=[])
        case Diff():
            return _page("diff", diff=subject)
        case Regression():
            given = _suites(subject.results) | {"regression": subject, "diff": subject.diff}
            return _page("regression", **given, errors=[])
        case MutationResult():
            return _page("mutation", result=subject, definitions=_by_definition(subject))
        case Validation():
            return _page("validation", validation=subject)
    raise TypeError(f"there is no page for {type(subject).__name__}")


def _by_definition(result: MutationResult) -> list[tuple[tuple[str, str], list[str]]]:
    """The statuses of each definition's mutants, those with most survivors first."""
    found: dict[tuple[str, str], list[str]] = {}
    for mutant, judgement in result.judgements.items():
        found.setdefault((mutant.module, mutant.definition), []).append(judgement.status)
    return sorted(found.items(), key=lambda pair: -pair[1].count("survived"))


def _suites(results: Sequence[SuiteResult]) -> dict[str, Any]:
    ordered = sorted(results, key=lambda result: _URGENCY[result.verdict])
    return {
        "suites": [(each, Sources(each)) for each in ordered],
        "verdict": overall(results),
        "has_gaps": any(map(_has_gaps, results)),
    }


def _has_gaps(result: SuiteResult) -> bool:
    is_thin = any(row.is_thin for row in result.coverage)
    return not result.exhaustive or is_thin or any(wording.limits(result))


def _page(name: str, **context: Any) -> str:
    """Render a page, with less detail each time until it fits `MAX_BYTES`."""
    limits = Limits()
    while True:
        environment = _environment()
        environment.globals.update(_helpers(limits))
        chunks, size = [], 0
        for chunk in environment.get_template(f"{name}.html").generate(context):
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
    environment.filters["number"] = "{:,}".format
    environment.globals.update(
        style=Markup(style),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        version=__version__,
        wording=wording,
        counted=counted,
        statuses=STATUSES,
        revisions=revisions,
        marked_text=marks.marked_text,
        column=tables.Column,
        marked_source=rules.marked_source,
        marked_parts=rules.marked_parts,
        case_wording=cases,
        why_wording=why,
        timelines=timelines,
        log_wording=validation,
        lanes_of=lanes_of,
        dict=dict,
        zip=zip,
    )
    return environment


def _helpers(limits: Limits) -> dict[str, Any]:
    def drawn(result: SuiteResult, mismatch: Mismatch | None = None) -> drawing.Drawing | None:
        part = part_to_draw(result, mismatch)
        return drawing.draw(part, limits.value) if part else None

    return {
        "limits": limits,
        "shortened": limits != Limits(),
        "new_id": partial(next, count(1)),
        "drawn": drawn,
        "side_by_side": partial(tables.side_by_side, limits),
        "difference_table": partial(tables.of_differences, limits),
        "mismatch_panels": partial(steps.of_mismatch, limits),
        "witness_panels": partial(steps.of_witness, limits),
    }


@jinja2.pass_context
def _as_text(context: jinja2.runtime.Context, value: object) -> object:
    """Control characters become escapes and long texts are cut. Jinja then escapes markup."""
    if isinstance(value, Markup):
        return value
    text, limit = str(value), context["limits"].text
    return printable(text[:limit]) + "…" * (len(text) > limit)
