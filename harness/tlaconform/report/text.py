"""Users' text, made safe to show."""

from __future__ import annotations

import re

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """The text with an escape such as `\\x1b` for each character that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    """`1 state`, `1,200 states`, `2 mismatches`."""
    ending = "" if number == 1 else "es" if noun.endswith(("ch", "sh", "s")) else "s"
    return f"{number:,} {noun}{ending}"


def shortened(text: str, width: int, start: int = 0) -> str:
    """No more than `width` characters from `start`, with dots where some are left out."""
    end = start + width
    return f"{'...' if start else ''}{text[start:end]}{'...' if end < len(text) else ''}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]
