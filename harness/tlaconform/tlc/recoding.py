"""Strings beyond Latin-1, which older TLCs cannot read, with stand-ins that they can."""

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
        text = "\n".join(each for each in files.values() if not each.isascii())
        wide = sorted({each for each in "".join(_STRING.findall(text)) if each > "\xff"})
        unused = (each for each in _STAND_INS if each not in text)
        there = {ord(each): stand_in for each, stand_in in zip(wide, unused, strict=False)}
        self._there = there
        self.replaced = frozenset(map(chr, there))
        self._back = {ord(stand_in): code for code, stand_in in there.items()}
        self.files = {n: each.translate(there) for n, each in files.items()} if there else files

    def from_tlc(self, text: str) -> str:
        return text.translate(self._back) if self._back else text

    def to_tlc(self, text: str) -> str:
        return text.translate(self._there)

    def failure(self, failure: Failure) -> Failure:
        message, *states = map(self.from_tlc, [failure.message, *failure.states])
        return replace(failure, message=message, states=states)
