"""The words and symbols of TLA+, under the names that the grammar gives them."""

from __future__ import annotations

from dataclasses import dataclass

from tlaconform.errors import ParseError
from tlaconform.syntax.operators import OPERATORS
from tlaconform.syntax.source import Source, Span


@dataclass(slots=True)
class Token:
    type: str
    text: str
    """The canonical ASCII spelling; a string's value; for a `FAULT`, what is wrong."""
    span: Span


class Fault(Exception):
    """A syntax error, raised where only its offset is at hand."""

    def __init__(self, offset: int, message: str, fix: str = "") -> None:
        super().__init__(message)
        self.offset = offset
        self.fix = fix

    def located(self, source: Source) -> ParseError:
        return ParseError(str(self), location=source.locate(self.offset), fix=self.fix)


_KEYWORDS = """
    ASSUME BY CASE CHOOSE DEFINE ELSE EXCEPT EXTENDS HAVE HIDE IF IN INSTANCE LAMBDA LET LOCAL
    MODULE NEW OBVIOUS OMITTED ONLY OTHER PICK PROOF PROVE QED RECURSIVE SUFFICES TAKE THEN USE
    WITH WITNESS
"""

# For each type of token, entries of a canonical spelling followed by its synonyms.
_SPELLINGS = {
    "AXIOM": ["AXIOM", "ASSUMPTION"],
    "CONSTANT": ["CONSTANT CONSTANTS"],
    "VARIABLE": ["VARIABLE VARIABLES"],
    "THEOREM": ["THEOREM LEMMA PROPOSITION COROLLARY"],
    "DEF": ["DEF DEFS"],
    "LEVEL": ["STATE", "ACTION ACTIONS", "TEMPORAL TEMPORALS"],
    "BOX_ASSUME": ["[]ASSUME"],
    "BOX_PROVE": ["[]PROVE"],
    "FAIRNESS": ["WF_", "SF_"],
    "QUANTIFIER": [r"\A \forall ∀", r"\E \exists ∃"],
    "TEMPORAL_QUANTIFIER": [r"\AA", r"\EE"],
    "NAME": ["Nat ℕ", "Int ℤ", "Real ℝ"],
    "JUNCTION": ["/\\ ∧", "\\/ ∨"],
    "MEMBER": [r"\in ∈"],
    "EQUALS": ["="],
    "MINUS": ["-"],
    "NEGATIVE": ["-."],
    "BOX": ["[] □"],
    "IS": ["== ≜"],
    "GETS": ["<- ←"],
    "ARROW": ["-> →"],
    "MAPS_TO": ["|-> ↦"],
    "COLONS": [":: ∷"],
    "COLON": [":"],
    "COMMA": [","],
    "DOT": ["."],
    "BANG": ["!"],
    "AT": ["@"],
    "BLANK": ["_"],
    "LPAREN": ["("],
    "RPAREN": [")"],
    "LBRACE": ["{"],
    "RBRACE": ["}"],
    "LBRACKET": ["["],
    "RBRACKET": ["]"],
    "RBRACKET_SUB": ["]_"],
    "LANGLE": ["<< ⟨"],
    "RANGLE": [">> ⟩"],
    "RANGLE_SUB": [">>_ ⟩_"],
}

FIXED: dict[str, tuple[str, str]] = {
    **{
        spelling: (operator.fixity.upper(), operator.name)
        for spelling, operator in OPERATORS.items()
    },
    **{word: (word, word) for word in _KEYWORDS.split()},
    **{
        spelling: (kind, entry.split()[0])
        for kind, entries in _SPELLINGS.items()
        for entry in entries
        for spelling in entry.split()
    },
}
"""The type and canonical text of every keyword and symbol."""

ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", '"': '"', "\\": "\\"}
