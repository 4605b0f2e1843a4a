"""How the text of a spec uses the values at one place: the one reading of inferred terms.

Stubs write an annotation for a usage, generation draws values for it, and `init` guesses a
constant. An annotation must admit every value, so `Usage.form` is the widest form that the text
suggests. Whoever needs only likely values may narrow it.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto

from tlaconform.inference.terms import Part, Slot, Term, Trait
from tlaconform.values.model import Value
from tlaconform.values.show import sort_key

Layout = tuple[str, ...]
"""The names of a record's fields, sorted. Records with the same fields are one type."""


class Form(Enum):
    """What a function is used as, apart from any fields that the text names in it."""

    SEQUENCE = auto()
    """Tuples too."""
    TABLE = auto()
    """A function whose keys are data."""


class Usage:
    """The terms for one place: first that of a definition's own text, then those of its uses.

    It is false if there are none, as for the `elements` of what is never used as a set.
    """

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self.terms = tuple(dict.fromkeys(term.root for term in terms))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Usage) -> Usage:
        return Usage(self.terms + other.terms)

    @property
    def own(self) -> Usage:
        """What the definition's own text says, whatever its callers pass."""
        return Usage(self.terms[:1])

    @property
    def is_blank(self) -> bool:
        return all(term.is_blank for term in self.terms)

    def has(self, *traits: Trait) -> bool:
        """Whether any of the terms has any of the traits."""
        return any(trait in term.traits for term in self.terms for trait in traits)

    @property
    def is_text(self) -> bool:
        """Whether it may be a string or a model value."""
        return bool(self.strings) or self.has(Trait.TEXT)

    @property
    def form(self) -> Form | None:
        """None if the text uses it as no function, or only as a record."""
        if self.has(Trait.SEQUENCE):  # `Len` and `\o` take strings too
            return None if self.is_text and not self.lengths else Form.SEQUENCE
        if self.looked_up and any(self.lengths):
            return Form.SEQUENCE
        if self.looked_up or self.at(0) or (self.keys and not self.fields):
            return Form.TABLE
        return Form.SEQUENCE if self.lengths or self.positions else None

    @property
    def strings(self) -> frozenset[str]:
        """The string literals that it is compared with, or is made from."""
        return frozenset().union(*(term.strings for term in self.terms))

    @property
    def samples(self) -> list[Value]:
        """The same for numbers, strings and model values, from literals or from constants."""
        return sorted({sample for term in self.terms for sample in term.samples}, key=sort_key)

    @property
    def bounds(self) -> list[Value]:
        """The constant set from which a quantifier or the like takes it, if there is one."""
        members = (term.members for term in self.terms if Trait.BOUND in term.traits)
        return sorted(next(members, ()), key=sort_key)

    @property
    def names(self) -> set[str]:
        """The parameters and bound variables that stand for it."""
        return {name for term in self.terms for name in term.names}

    @property
    def parts(self) -> list[Part]:
        """All that the text asks of it, in the order in which that was inferred."""
        return [*dict.fromkeys(part for term in self.terms for part in term.parts)]

    @property
    def fields(self) -> Layout:
        """The fields that the text reads or writes."""
        return _fields_among(self.parts)

    @property
    def positions(self) -> list[int]:
        """The numbers that the text looks up in it, and the positions of written tuples."""
        return sorted(part for part in self.parts if isinstance(part, int))

    @property
    def written_layouts(self) -> list[Layout]:
        """Those of the records that the text writes out."""
        return sorted({_fields_among(parts) for parts in self._written} - {()})

    @property
    def layouts(self) -> list[Layout]:
        """The records that the text writes out, or else one with the fields that it reads."""
        return self.written_layouts or ([self.fields] if self.fields else [])

    @property
    def lengths(self) -> set[int]:
        """Those of the tuples that the text writes out."""
        return {len(parts) for parts in self._written if not _fields_among(parts)}

    def at(self, part: Part) -> Usage:
        """The usage of a field, of a position in a tuple, or of a slot."""
        return Usage(term.parts[part] for term in self.terms if part in term.parts)

    @property
    def elements(self) -> Usage:
        return self.at(Slot.ELEMENT)

    @property
    def keys(self) -> Usage:
        return self.at(Slot.KEY)

    @property
    def looked_up(self) -> Usage:
        """What it gives for a key that is no literal, as in `f[k]` and `Head(s)`."""
        return self.at(Slot.VALUE)

    @property
    def items(self) -> Usage:
        """What it holds if it is a sequence."""
        numbered = (t.parts[at] for t in self.terms for at in t.parts if isinstance(at, int))
        return self.looked_up + Usage(numbered)

    @property
    def values(self) -> Usage:
        """What it holds if it is a table, in which a field is one more key."""
        named = (term.parts[name] for term in self.terms for name in _fields_among(term.parts))
        return self.items + Usage(named)

    @property
    def other_sequence(self) -> Usage:
        """Of a function on strings: the sequence that the spec has there at other times."""
        return self.at(Slot.OTHERWISE)

    @property
    def _written(self) -> set[frozenset[Part]]:
        return {parts for term in self.terms for parts in term.layouts}


def _fields_among(parts: Iterable[Part]) -> Layout:
    return tuple(sorted(part for part in parts if isinstance(part, str)))
