"""What was not checked, in words: in full, in one line, and beside the name of an action.

The words themselves are with each `Reason`. This file fills in their templates.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence

from tlaconform.judging.gap import Gap
from tlaconform.report.text import counted

_NAMES_IN_SUMMARY = 3
_REASONS_IN_SUMMARY = 4


def gap_lines(gaps: Iterable[Gap]) -> list[str]:
    """A full sentence for each thing that the verdict says nothing about."""
    lines = []
    for alike in _grouped(gaps, lambda gap: (gap.reason, _own_line(gap))):
        if sentence := alike[0].reason.value.sentence:
            lines.append(filled_in(sentence, alike))
    return lines


def gap_summary(gaps: Iterable[Gap]) -> str:
    """The same in one line, such as `variable pending; disabled calls`. Empty if there is no gap.

    Of many reasons it names the first few, and every one that keeps the run from being exhaustive.
    """
    worded = (gap for gap in gaps if gap.reason.value.brief)
    groups = _grouped(worded, lambda gap: gap.reason)
    shortfalls = [alike for alike in groups if any(gap.shortfall for gap in alike)]
    others = [alike for alike in groups if alike not in shortfalls]
    omitted = others[max(0, _REASONS_IN_SUMMARY - len(shortfalls)) :]
    parts = [
        filled_in(alike[0].reason.value.brief, alike, _NAMES_IN_SUMMARY)
        for alike in groups
        if alike not in omitted
    ]
    if omitted:
        parts.append(f"and {len(omitted)} more")
    return "; ".join(parts)


def row_gaps(gaps: Iterable[Gap], name: str) -> list[str]:
    """What was not compared of one action or operator, in a few words for each reason."""
    own = (gap for gap in gaps if gap.subject == name and gap.reason.value.beside_name)
    groups = _grouped(own, lambda gap: gap.reason)
    return [filled_in(alike[0].reason.value.beside_name, alike) for alike in groups]


def filled_in(template: str, gaps: Sequence[Gap], most_names: int | None = None) -> str:
    """A template of a `Wording`, for some gaps that count the same thing."""
    first, noun = gaps[0], gaps[0].noun
    names = list(dict.fromkeys(gap.subject for gap in gaps))
    listed = ", ".join(names[:most_names])
    if most_names and len(names) > most_names:
        listed += f" and {len(names) - most_names:,} more"
    number = sum(gap.count or 0 for gap in gaps)
    return template.format(
        subject=first.subject,
        cause=first.cause,
        names=listed,
        counts=", ".join(f"{gap.subject} {gap.count:,}" for gap in gaps if gap.count),
        total=counted(number, noun),
        number=f"{number:,}",
        s="" if number == 1 else "s",
        noun=noun if len(names) == 1 else f"{noun}s",
    )


def _own_line(gap: Gap) -> Hashable:
    """What gaps with one reason must have in common to share a sentence."""
    return gap if "{subject}" in gap.reason.value.sentence else gap.cause


def _grouped(gaps: Iterable[Gap], key: Callable[[Gap], Hashable]) -> list[list[Gap]]:
    groups: dict[Hashable, list[Gap]] = {}
    for gap in gaps:
        groups.setdefault(key(gap), []).append(gap)
    return list(groups.values())
