"""What the tests of a run covered together. Each leaves a note, which reaches the controller."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from tlaconform.checking.results import SuiteResult
from tlaconform.report import wording
from tlaconform.report.text import counted, printable


def note(piece: str, result: SuiteResult) -> str:
    return json.dumps(
        {
            "suite": result.name,
            "piece": piece,
            "checked": result.checked,
            "total": counted(result.transitions, wording.unit(result)),
            "extent": result.extent,
            "not_checked": [*wording.standing_gaps(result)],
        }
    )


def summary(notes: Iterable[str]) -> Iterator[str]:
    suites: dict[str, dict[str, Any]] = {}
    for each in map(json.loads, notes):  # a parametrised fixture runs a piece several times
        suites.setdefault(each["suite"], {})[each["piece"]] = each
    for name, pieces in sorted(suites.items()):
        first = next(iter(pieces.values()))
        checked = sum(each["checked"] for each in pieces.values())
        extent = "" if first["extent"] == "complete" else f" ({first['extent']})"
        yield printable(f"{name}: {checked:,} of {first['total']} checked{extent}")
        yield from (printable(f"  not checked: {gap}") for gap in first["not_checked"])
