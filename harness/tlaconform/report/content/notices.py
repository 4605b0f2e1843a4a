"""Which notices a brief report shows, and the one line on what an agreement leaves unchecked.

A notice is only text, since that is what stored traces hold. One that no pattern here knows is
shown whole, so a notice that is new or reworded is never lost.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from tlaconform.report.document import Block, Lines, View, only

_HARMLESS = re.compile(
    "^SYMMETRY is set aside|TLC's own model checker found the states|and not their Java code"
)
"""These cost only time."""
_ADVICE_ON_FAILURE = re.compile(
    "^(the trace gives no arguments|only the recorded results agree|the dump is taken as it is"
    "|what the ALIAS adds|calls that never returned)|cannot be split"
)
"""These may explain a failure, and take nothing from an agreement."""
_UNCHECKED = {
    r"^(PROPERTY \S+|POSTCONDITION) is set aside": r"\1",
    r"(PROPERTY \S+) is (checked without|not checked with this jar)": r"parts of \1",
    r"^TLC follows only some outcomes of (\w+)": r"other outcomes of \1",
    r"^(the config's invariants and properties) are not checked": r"\1",
    r"^these keys are not checked: (.*)": r"keys \1",
    r"^only parts of these variables are given: (.*)": r"parts of \1",
    r"^the `result` of (.*) is not checked": r"the result of \1",
    r"^the `result` of (.*) is checked only": r"some results of \1",
    r"^some lines of (.*) have no `result`": r"some results of \1",
    r"^lines without a time are ordered only": "the order of lines without a time",
}
"""The notices of something that was not checked, each with the few words that name it."""
_WHOLE_NOTICES_IN_LINE = 2


def notice_blocks(notices: Sequence[str], *, agrees: bool) -> list[Block]:
    """In brief, a failure has those that may bear on it. An agreement has its `caveats`."""
    blocks: list[Block] = []
    if notices:
        blocks.append(only(View.DETAILED, Lines(notices, "notices")))
    telling = [text for text in notices if not (_HARMLESS.search(text) or _what_is_unchecked(text))]
    if telling and not agrees:
        blocks.append(only(View.BRIEF, Lines(telling, "notices")))
    return blocks


def caveats(gaps: str, notices: Iterable[str], option: str = "--full") -> str:
    """All that limits an agreement, as it reads after `not checked:`.

    `gaps` is the summary of its gaps. If some are only counted, `option` is what lists them.
    """
    unchecked, others = [], []
    for notice in notices:
        if name := _what_is_unchecked(notice):
            unchecked.append(name)
        elif not (_HARMLESS.search(notice) or _ADVICE_ON_FAILURE.search(notice)):
            others.append(f"notice: {notice}")
    if len(others) > _WHOLE_NOTICES_IN_LINE + 1:
        rest = f"{len(others) - _WHOLE_NOTICES_IN_LINE} more notices"
        others[_WHOLE_NOTICES_IN_LINE:] = [rest]
    line = "; ".join(filter(None, dict.fromkeys([*unchecked, gaps, *others])))
    return f"{line} (see {option})" if re.search(r"\d more\b", line) else line


def caveat_line(caveats: str) -> str:
    return caveats if caveats.startswith("notice: ") else f"not checked: {caveats}"


def _what_is_unchecked(notice: str) -> str:
    for pattern, name in _UNCHECKED.items():
        if found := re.search(pattern, notice):
            return found.expand(name)
    return ""
