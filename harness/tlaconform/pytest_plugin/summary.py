"""What the tests of a run covered together. Each leaves a note, which reaches the controller."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Any

from tlaconform.checking.results import SuiteResult
from tlaconform.report import wording
from tlaconform.report.text import counted, printable


def note(piece: str, result: SuiteResult) -> str:
    """Two pieces may check one transition, so the note says which were checked, not how many."""
    bits = result.checked_transitions
    return json.dumps(
        {
            "suite": result.name,
            "piece": piece,
            "checked": result.checked,
            "transitions": None if bits is None else _packed(bits),
            "total": result.transitions,
            "schedules": result.schedules,
            "unit": wording.unit(result),
            "extent": result.extent,
            "not_checked": [*wording.standing_gaps(result), *wording.uncertainties(result)],
            "never_taken": [row.name for row in result.coverage if row.is_never_taken],
            "notices": result.notices,
        }
    )


def summary(notes: Iterable[str]) -> Iterator[str]:
    suites: dict[str, list[dict[str, Any]]] = {}
    for text in notes:
        with suppress(ValueError, TypeError, KeyError):  # a test of the user's may use our key
            each = json.loads(text)
            suites.setdefault(each["suite"], []).append(each)
    for name, pieces in sorted(suites.items()):
        first = pieces[0]
        extent = "" if first["extent"] == "complete" else f" ({first['extent']})"
        total = counted(_total(pieces), first["unit"])
        if schedules := sum(each.get("schedules", 0) for each in pieces):
            extent += f", {counted(schedules, 'schedule')}"
        yield printable(f"{name}: {_checked(pieces):,} of {total} checked{extent}")
        first["not_checked"] += wording.never_taken(n for e in pieces for n in e["never_taken"])
        for key, label in ("not_checked", "not checked"), ("notices", "note"):
            lines = dict.fromkeys(line for each in pieces for line in each[key])
            yield from (printable(f"  {label}: {line}") for line in lines)


def _checked(pieces: list[dict[str, Any]]) -> int:
    if pieces[0]["transitions"] is not None:
        return reduce(or_, (_unpacked(each["transitions"]) for each in pieces)).bit_count()
    # A parametrised fixture runs a piece several times.
    return sum({each["piece"]: int(each["checked"]) for each in pieces}.values())


def _total(pieces: list[dict[str, Any]]) -> int:
    """With internal steps, the total depends on where the code rests, which the tour finds out."""
    toured = next((each for each in pieces if each["piece"].startswith("paths")), pieces[0])
    return max(int(toured["total"]), _checked(pieces))


def _packed(bits: int) -> str:
    return base64.b64encode(zlib.compress(bits.to_bytes(bits.bit_length() // 8 + 1))).decode()


def _unpacked(text: str) -> int:
    return int.from_bytes(zlib.decompress(base64.b64decode(text)))
