"""Columns as SANY counts them when it aligns bullets: in characters, with tab stops 8 apart."""

from __future__ import annotations

import re

_TAB = 8


def column_after(column: int, text: str) -> int:
    """The column that is reached by writing this part of a line from that column on."""
    past_stop = column % _TAB
    return column - past_stop + len((" " * past_stop + text).expandtabs(_TAB))


def margin(text: str, offset: int) -> str:
    """The blanks and tabs that bring a new line to the column of this offset."""
    return re.sub(r"[^\t]", " ", text[text.rfind("\n", 0, offset) + 1 : offset])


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
        self._column = column_after(self._column, self._text[self._offset : offset])
        self._offset = offset
        return self._column
