"""What the text of a SQL statement tells about its effect."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import lru_cache

from tlaconform.scheduling.accesses import Access, Effect

_LONGEST_TEXT = 200
_HOUSEKEEPING = re.compile(r"deallocate\b|set tlaconform\.|$", re.IGNORECASE)
_HARMLESS = re.compile(r"(begin|start transaction)\b(?!.*(immediate|exclusive|;.))", re.IGNORECASE)
_QUERY = re.compile(r"(select|show)\b", re.IGNORECASE)
_MAY_WRITE = re.compile(
    r"\bfor (update|share|no key|key)\b|\binto\b|;."
    r"|\b(?!(count|sum|min|max|coalesce|exists|in)\()\w+\(",
    re.IGNORECASE,
)
"""A query may take locks, and may call a function that does anything."""
_READS_THE_CLOCK = re.compile(
    r"'now'|\b(current_|local)(time|date)|(date|time|day|epoch|now|timestamp)\(\)", re.IGNORECASE
)
_TIME_STAMP = re.compile(
    r"((?<![<>!])=|,|values\s*\()\s*(now\(\)|current_timestamp)\s*(?=[,);]|where\b|returning\b|$)",
    re.IGNORECASE,
)
"""A time that is only stored, and neither compared nor added to."""
_SECRET = re.compile(r"\b(password|pragma (re)?key)\b\s*=?\s*['\"].*", re.IGNORECASE)


def effect_of(statement: object, database: Hashable) -> Effect:
    """The timeline shows a statement without its parameters, which may be secret."""
    access, shown, reads_the_clock = _read(text_of(statement))
    return Effect(database, access, shown, reads_the_clock=reads_the_clock)


def text_of(statement: object) -> str:
    return statement.decode(errors="replace") if isinstance(statement, bytes) else str(statement)


def mentions_the_present(statement: str) -> bool:
    return bool(_READS_THE_CLOCK.search(statement))


def shortened(text: str, width: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


@lru_cache(1000)
def _read(statement: str) -> tuple[Access | None, str, bool]:
    """How it touches the database, its text for a timeline, and whether it goes by the clock."""
    text = " ".join(statement.split())
    if _HOUSEKEEPING.match(text):
        return None, "", False
    shown = shortened(_SECRET.sub(r"\1 ...", text))
    if _HARMLESS.match(text):
        return None, shown, False
    is_query = _QUERY.match(text) and not _MAY_WRITE.search(text)
    reads_the_clock = mentions_the_present(_TIME_STAMP.sub("", text))
    return Access.READ if is_query else Access.WRITE, shown, reads_the_clock
