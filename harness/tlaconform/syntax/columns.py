"""Columns as SANY counts them when it aligns bullets: in characters, with tab stops 8 apart."""

from __future__ import annotations

_TAB = 8


class Columns:
    """Asked about rising offsets, it reads each character once, however long the lines are."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._column = 0

    def at(self, offset: int) -> int:
        """The column of this offset, from 0."""
        if (newline := self._text.rfind("\n", self._offset, offset)) >= 0:
            self._offset, self._column = newline + 1, 0
        past_stop = self._column % _TAB
        passed = " " * past_stop + self._text[self._offset : offset]
        self._offset = offset
        self._column += len(passed.expandtabs(_TAB)) - past_stop
        return self._column
