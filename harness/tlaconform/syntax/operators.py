"""The operator symbols of TLA+: their spellings, and their precedence as SANY has it."""

from __future__ import annotations

from typing import Literal, NamedTuple

Fixity = Literal["prefix", "infix", "postfix"]


class OperatorSymbol(NamedTuple):
    """Precedence is a range: of two operators whose ranges overlap, neither binds tighter."""

    name: str
    fixity: Fixity
    low: int
    high: int
    chains: bool
    """Whether `a op b op c` is allowed. It then nests to the left."""

    def binds_tighter_than(self, other: OperatorSymbol) -> bool:
        return self.low > other.high


# Each entry gives an operator's canonical name, then its other spellings.
_TABLE: list[tuple[Fixity, int, int, bool, str]] = [
    ("prefix", 4, 4, False, r"~ \lnot \neg ¬"),
    ("prefix", 4, 15, False, r"[] □, <> ◇, ENABLED, UNCHANGED"),
    ("prefix", 10, 13, False, r"SUBSET, UNION, DOMAIN"),
    ("prefix", 12, 12, False, r"-."),
    ("postfix", 15, 15, False, r"', ^+ ⁺, ^*, ^#"),
    ("infix", 1, 1, False, r"=> ⇒"),
    ("infix", 2, 2, False, r"<=> \equiv ≡ ⇔, ~> ↝, -+-> ⇸"),
    ("infix", 3, 3, True, r"/\ \land ∧, \/ \lor ∨"),
    ("infix", 5, 5, False, r"=, # /= ≠, <, >, <= =< \leq ≤, >= \geq ≥, \in ∈, \notin ∉"),
    ("infix", 5, 5, False, r"\subset ⊂, \subseteq ⊆, \supset ⊃, \supseteq ⊇"),
    ("infix", 5, 5, False, r"\sqsubset ⊏, \sqsubseteq ⊑, \sqsupset ⊐, \sqsupseteq ⊒"),
    ("infix", 5, 5, False, r"\prec ≺, \preceq ⪯, \succ ≻, \succeq ⪰, \ll ≪, \gg ≫"),
    ("infix", 5, 5, False, r"\sim ∼, \simeq ≃, \asymp ≍, \approx ≈, \cong ≅, \doteq ≐, \propto ∝"),
    ("infix", 5, 5, False, r"|- ⊢, |= ⊨, -| ⊣, =| ⫤, := ≔, ::= ⩴"),
    ("infix", 5, 14, True, r"\cdot ⋅"),
    ("infix", 6, 6, True, r"@@"),
    ("infix", 7, 7, False, r":>, <:"),
    ("infix", 8, 8, False, "\\"),
    ("infix", 8, 8, True, r"\cap \intersect ∩, \cup \union ∪"),
    ("infix", 9, 9, False, r".. ‥, ... …"),
    ("infix", 9, 13, False, r"!! ‼"),
    ("infix", 9, 13, True, r"$, $$, ?? ⁇, ##, \uplus ⊎, \sqcap ⊓, \sqcup ⊔"),
    ("infix", 9, 14, False, r"\wr ≀"),
    ("infix", 10, 10, True, r"+, ++, \oplus (+) ⊕"),
    ("infix", 10, 11, False, r"%"),
    ("infix", 10, 11, True, r"%%, |, || ‖"),
    ("infix", 10, 13, True, r"\X \times ×"),
    ("infix", 11, 11, True, r"-, --, \ominus (-) ⊖"),
    ("infix", 13, 13, False, r"/, //, \div ÷, \oslash (/) ⊘"),
    ("infix", 13, 13, True, r"*, **, &, &&, \odot (.) ⊙, \otimes (\X) ⊗"),
    ("infix", 13, 13, True, r"\o \circ ∘, \star ⋆, \bigcirc ◯, \bullet ●"),
    ("infix", 14, 14, False, r"^, ^^"),
]

OPERATORS: dict[str, OperatorSymbol] = {
    spelling: OperatorSymbol(entry.split()[0], fixity, low, high, chains)
    for fixity, low, high, chains, entries in _TABLE
    for entry in entries.split(", ")
    for spelling in entry.split()
}
"""Every operator, under each of its spellings."""

BUILT_IN = frozenset(
    {"TRUE", "FALSE", "BOOLEAN", "STRING", "ENABLED", "UNCHANGED", "SUBSET", "UNION", "DOMAIN"}
    | {"=", "#", "~", "/\\", "\\/", "=>", "<=>", "'", "[]", "<>", "~>", "-+->", "\\cdot"}
    | {"\\in", "\\notin", "\\subseteq", "\\cup", "\\cap", "\\", "\\X"}
)
"""The names and symbols that have a meaning without any import."""
