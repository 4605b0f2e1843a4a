"""What the text of a SQL statement tells about its effect."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import lru_cache

from tlaconform.scheduling.accesses import Access, Effect

_LONGEST_TEXT = 200
_HOUSEKEEPING = re.compile(r"deallocate\b|$", re.IGNORECASE)
_HARMLESS = re.compile(r"(begin|start transaction)\b(?!.*(immediate|exclusive|;.))", re.IGNORECASE)
_QUERY = re.compile(r"(select|show)\b", re.IGNORECASE)
_MAY_WRITE = re.compile(
    r"\bfor (update|share|no key|key)\b|\binto\b|;."
    r"|\b(?!(count|sum|min|max|coalesce|exists|in)\()\w+\(",
    re.IGNORECASE,
)
"""A query may take locks, and may call a function that does anything."""
_SECRET = re.compile(r"\b(password|pragma (re)?key)\b\s*=?\s*['\"].*", re.IGNORECASE)


def effect_of(statement: object, database: Hashable, *, keeps_real_time: bool = True) -> Effect:
    """The timeline shows a statement without its parameters, which may be secret."""
    text = statement.decode(errors="replace") if isinstance(statement, bytes) else str(statement)
    return Effect(database, *_read(text), keeps_real_time)


def shortened(text: str, width: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


@lru_cache(1000)
def _read(statement: str) -> tuple[Access | None, str]:
    text = " ".join(statement.split())
    if _HOUSEKEEPING.match(text):
        return None, ""
    shown = shortened(_SECRET.sub(r"\1 ...", text))
    if _HARMLESS.match(text):
        return None, shown
    return Access.READ if _QUERY.match(text) and not _MAY_WRITE.search(
        text
    ) else Access.WRITE, shown
