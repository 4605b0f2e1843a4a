"""Stand-ins for the characters of a string that older TLCs cannot read.

Those are the letters beyond Latin-1, and the backtick, from which SANY reads on to the next `'`,
even past the end of the string.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from tlaconform.tlc.messages import Failure

_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_STAND_INS = [chr(code) for code in range(0xFF, 0x7F, -1) if not chr(code).isspace()]


class Recoding:
    """One unused character stands for each, so strings keep their length and stay distinct.

    TLC does not order strings by their characters. Where stand-ins run out, the rest stay.
    """

    def __init__(self, files: Mapping[str, str]) -> None:
        text = "\n".join(
            content for content in files.values() if not content.isascii() or "`" in content
        )
        letters = set("".join(_STRING.findall(text)))
        unreadable = sorted(letter for letter in letters if letter > "\xff" or letter == "`")
        unused = (letter for letter in _STAND_INS if letter not in text)
        there = dict(zip(unreadable, unused, strict=False))
        self.replaced = frozenset(there)
        # A string from Python may hold a stand-in, so the two change places.
        self._swaps = str.maketrans(
            there | {stand_in: letter for letter, stand_in in there.items()}
        )
        self.files = (
            {name: self.to_tlc(content) for name, content in files.items()} if there else files
        )

    def to_tlc(self, text: str) -> str:
        return text.translate(self._swaps) if self._swaps else text

    from_tlc = to_tlc

    def failure(self, failure: Failure) -> Failure:
        message, *states = map(self.from_tlc, [failure.message, *failure.states])
        return replace(failure, message=message, states=states)
