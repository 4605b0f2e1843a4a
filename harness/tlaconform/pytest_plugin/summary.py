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
from tlaconform.judging.gap import CLOSED_BY_ANY_RUN, Gap, GapKind, Reason, in_order
from tlaconform.report import wording
from tlaconform.report.content.notices import caveat_line, caveats
from tlaconform.report.gaps import gap_lines, gap_summary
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
            "gaps": [
                [gap.reason.name, gap.subject, gap.count, gap.cause]
                for gap in result.gaps
                if gap.kind is not GapKind.PROGRESS
            ],
            "notices": result.notices,
        }
    )


def summary(notes: Iterable[str], *, full: bool) -> Iterator[str]:
    """For each suite its counts, and what was not checked: in one line, unless it is `full`."""
    suites: dict[str, list[dict[str, Any]]] = {}
    for text in notes:
        with suppress(ValueError, TypeError, KeyError):  # a test of the user's may use our key
            piece = json.loads(text)
            suites.setdefault(piece["suite"], []).append(piece)
    for name, pieces in sorted(suites.items()):
        first = pieces[0]
        extent = "" if first["extent"] == "complete" else f" ({first['extent']})"
        total = counted(_total(pieces), first["unit"])
        if schedules := sum(piece.get("schedules", 0) for piece in pieces):
            extent += f", {counted(schedules, 'schedule')}"
        yield printable(f"{name}: {_checked(pieces):,} of {total} checked{extent}")
        gaps = _gaps(pieces)
        notices = dict.fromkeys(notice for piece in pieces for notice in piece["notices"])
        if full:
            yield from (printable(f"  not checked: {line}") for line in gap_lines(gaps))
            yield from (printable(f"  notice: {notice}") for notice in notices)
        elif line := caveats(gap_summary(gaps), notices, option="-v"):
            yield printable(f"  {caveat_line(line)}")


def _gaps(pieces: list[dict[str, Any]]) -> list[Gap]:
    """Most gaps are in every piece. Each is counted once."""
    gaps: dict[tuple[str, str, str], Gap] = {}
    for piece in pieces:
        for reason, subject, count, cause in piece["gaps"]:
            gaps.setdefault((reason, subject, cause), Gap(Reason[reason], subject, count, cause))
    return in_order(gap for gap in gaps.values() if not any(_closes(p, gap) for p in pieces))


def _closes(piece: dict[str, Any], gap: Gap) -> bool:
    has_it = any(entry[:2] == [gap.reason.name, gap.subject] for entry in piece["gaps"])
    return gap.reason in CLOSED_BY_ANY_RUN and bool(piece.get("schedules")) and not has_it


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
