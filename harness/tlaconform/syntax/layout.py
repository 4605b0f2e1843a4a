"""Feeding tokens to the parser, with the alignment of bullet lists turned into tokens."""

from __future__ import annotations

from typing import Any, NamedTuple

from lark.exceptions import UnexpectedToken

from tlaconform.syntax.columns import Columns
from tlaconform.syntax.complaints import accepted_types, unexpected
from tlaconform.syntax.grammar import start_parsing
from tlaconform.syntax.limits import MAX_DEPTH, too_deep
from tlaconform.syntax.quirks import unreadable
from tlaconform.syntax.source import Span
from tlaconform.syntax.tokens import Token

_MAX_STACK = 8 * MAX_DEPTH  # no level of nesting holds more symbols on the parser's stack


class _OpenList(NamedTuple):
    column: int
    bullet: Token


def run_parser(rule: str, tokens: list[Token], text: str) -> Any:
    """What the builder makes of the tokens, read as that rule of the grammar."""
    return _Feeder(rule, tokens, text).run()


class _Feeder:
    def __init__(self, rule: str, tokens: list[Token], text: str) -> None:
        self.state = start_parsing(rule)
        self.tokens = tokens
        self.text = text
        self.columns = Columns(text)
        self.lists: list[_OpenList] = []

    def run(self) -> Any:
        text, lists = self.text, self.lists
        feed, stack = self.state.feed_token, self.state.state_stack
        line_end = -1
        for token in self.tokens:
            start = token.span[0]
            if start > line_end:  # only the first token of a line can be left of a bullet
                line_end = text.find("\n", start) % (len(text) + 1)
                if lists:
                    self.align(token)
            if token.type == "JUNCTION" and self.expects_operand():
                token.type = "LIST_START"
                lists.append(_OpenList(self.columns.at(start), token))
            elif token.type == "STEP" and token.text[-1] not in ">.*-" and self.expects_operand():
                token.type = "STEP_NAME"
            try:
                feed(token)
            except UnexpectedToken:
                self.feed_after_lists(token)
            if len(stack) > _MAX_STACK:
                raise too_deep(start)
        end = self.tokens[-1].span.end if self.tokens else 0
        return self.feed_after_lists(Token("$END", "", Span(end, end)))

    def expects_operand(self) -> bool:
        """An operand never follows another, so LALR's merged lookaheads cannot mislead here."""
        return "LIST_START" in self.state.parse_conf.states[self.state.position]

    def align(self, token: Token) -> None:
        """End the lists that this token is not inside of, and see if it is the next bullet."""
        column = self.columns.at(token.span.start)
        while self.lists and column <= self.lists[-1].column:
            bullet = self.lists[-1].bullet
            alike = token.type == "JUNCTION" and token.text == bullet.text
            if alike and column == self.lists[-1].column:
                token.type = "BULLET"
                return
            if token.type == "BOX" and {"BOX", "LIST_END"} <= accepted_types(self.state):
                what = "this `[]` after a list item that ends in a `CASE`"
                raise unreadable(token.span.start, what, "put the inner `CASE` in parentheses")
            if not self.end_list():
                raise unexpected(token, self.state, self.text, bullet)

    def feed_after_lists(self, token: Token) -> Any:
        """A token that cannot go on with an item, such as `)` or `THEN`, ends its list."""
        while True:
            try:
                return self.state.feed_token(token, token.type == "$END")
            except UnexpectedToken:
                bullet = self.lists[-1].bullet if token.type == "BULLET" else None
                if bullet or not (self.lists and self.end_list()):
                    raise unexpected(token, self.state, self.text, bullet) from None

    def end_list(self) -> bool:
        try:
            self.state.feed_token(Token("LIST_END", "", Span(0, 0)))
        except UnexpectedToken:
            return False
        self.lists.pop()
        return True
