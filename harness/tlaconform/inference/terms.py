"""What the text of a spec says about a value, gathered by unification.

TLA+ has no types, so unifying never fails: a term simply holds all that was said of it.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto

from tlaconform.values.model import Boolean, Fn, ModelValue, Opaque, Value, entries

_MAX_COPIED_DEPTH = 10


class Trait(Enum):
    BOOLEAN = auto()
    INTEGER = auto()
    TEXT = auto()
    """Any string, or a model value."""
    SEQUENCE = auto()
    OPEN = auto()
    """The value comes from an unknown constant, so it may be more than the spec names."""
    GIVEN = auto()
    """The value comes from a parameter. A caller knows better, so a copy lacks this trait."""
    SHARED = auto()
    """The value is part of a variable, which is the same for every use of a definition."""
    BOUND = auto()
    """A quantifier or the like takes the value from a constant set."""
    POSITIVE = auto()
    """The value is a count in a bag."""
    DOMAIN = auto()
    """The spec asks for the value's domain, so it reckons with keys that are missing."""


class Slot(Enum):
    ELEMENT = auto()
    KEY = auto()
    VALUE = auto()
    ARGUMENTS = auto()
    RESULT = auto()
    OTHERWISE = auto()
    """Of a function on strings: the sequence that the spec has at the same place at other times."""


Part = Slot | str | int
"""A slot, the field of a record, or a position in a tuple."""
_INHERITED = frozenset([Trait.OPEN, Trait.GIVEN, Trait.SHARED])


class Term:
    """A type term: what is known of one value. Read its attributes through `root`."""

    def __init__(self, *traits: Trait) -> None:
        self.traits = set(traits)
        self.strings: set[str] = set()
        self.samples: set[Value] = set()
        """The numbers, strings and model values that it is compared with, or is made from."""
        self.members: set[Value] = set()
        """Those of them that are elements of a constant set which it may be taken from."""
        self.names: set[str] = set()
        """The parameters and bound variables that stand for it."""
        self.parts: dict[Part, Term] = {}
        self.layouts: set[frozenset[Part]] = set()
        """All the fields or positions of each record or tuple that is written out."""
        self._merged_into: Term | None = None

    @property
    def root(self) -> Term:
        root = self
        while root._merged_into:
            root = root._merged_into
        if root is not self:
            self._merged_into = root
        return root

    @property
    def is_blank(self) -> bool:
        root = self.root
        return not (root.traits - _INHERITED or root.strings or root.parts or root.layouts)

    def clashes_with(self, value: Value) -> bool:
        """Whether some part of the value is of a kind that the text has no use for there."""
        root = self.root
        if self.is_blank or isinstance(value, Opaque):
            return False
        if isinstance(value, Fn | tuple):
            pairs = [(root.parts.get(Slot.VALUE), item) for _, item in entries(value)]
            pairs += [(root.parts.get(k), item) for k, item in entries(value) if type(k) is str]
            is_function = root.layouts or root.parts.keys() - {Slot.ELEMENT}
            return not is_function or any(term and term.clashes_with(item) for term, item in pairs)
        if isinstance(value, frozenset):
            element = root.parts.get(Slot.ELEMENT)
            return element is None or any(map(element.clashes_with, value))
        return not term_of(value).traits <= root.traits | ({Trait.TEXT} if root.strings else set())

    def part(self, part: Part) -> Term:
        if part not in self.root.parts:
            self.unify(with_parts({part: Term()}))
        return self.root.parts[part]

    def unify(self, other: Term) -> Term:
        pairs = [(self, other)]
        while pairs:
            kept, merged = (term.root for term in pairs.pop())
            if kept is merged:
                continue
            if _clash(kept, merged):
                table, sequence = sorted((kept, merged), key=lambda t: Trait.SEQUENCE in t.traits)
                pairs.append((table.parts.setdefault(Slot.OTHERWISE, sequence), sequence))
                continue
            merged._merged_into = kept
            kept.samples |= merged.samples
            kept.members |= merged.members
            kept.names |= merged.names
            kept.traits |= merged.traits
            kept.strings |= merged.strings
            kept.layouts |= merged.layouts
            pairs += [(kept.parts.setdefault(at, term), term) for at, term in merged.parts.items()]
            if value := kept.parts.get(Slot.VALUE):
                pairs += [(value, term) for at, term in kept.parts.items() if isinstance(at, int)]
            kept._hand_down()
        return self

    def copy(self) -> Term:
        """The term for one use of a definition, which must not affect its other uses."""
        copies: dict[Term, Term] = {}

        def copied(term: Term, depth: int) -> Term:
            if Trait.SHARED in term.traits:
                return term
            if term not in copies:
                new = copies[term] = Term(*term.traits - {Trait.GIVEN})
                new.strings, new.samples = set(term.strings), set(term.samples)
                new.members, new.names = set(term.members), set(term.names)
                if depth < _MAX_COPIED_DEPTH:
                    new.layouts = set(term.layouts)
                    new.parts = {at: copied(p.root, depth + 1) for at, p in term.parts.items()}
            return copies[term]

        return copied(self.root, 0)

    def _hand_down(self) -> None:
        traits, stack = self.traits & _INHERITED, [self]
        while stack:
            for term in stack.pop()._children():
                if not traits <= term.traits:
                    term.traits |= traits
                    stack.append(term)

    def _children(self) -> Iterator[Term]:
        return (term.root for term in self.parts.values())


def _clash(one: Term, other: Term) -> bool:
    """Whether one is a sequence and the other a function on strings, which no value is at once."""
    for table, sequence in (one, other), (other, one):
        if Trait.SEQUENCE in sequence.traits - table.traits and Slot.KEY in table.parts:
            return bool(table.parts[Slot.KEY].root.strings)
    return False


def with_parts(parts: dict[Part, Term], *traits: Trait) -> Term:
    term = Term(*traits)
    term.parts = parts
    return term


def written_out(parts: dict[Part, Term]) -> Term:
    """A record or a tuple that has exactly these parts."""
    term = with_parts(parts)
    term.layouts.add(frozenset(parts))
    return term


def tuple_of(items: list[Term]) -> Term:
    return written_out(dict(enumerate(items, 1)))


def set_of(element: Term) -> Term:
    return with_parts({Slot.ELEMENT: element})


def function_of(key: Term, value: Term, *traits: Trait) -> Term:
    return with_parts({Slot.KEY: key, Slot.VALUE: value}, *traits)


def operator_of(params: list[Term], result: Term) -> Term:
    return with_parts({Slot.ARGUMENTS: tuple_of(params), Slot.RESULT: result})


def string(text: str) -> Term:
    term = Term()
    term.strings.add(text)
    return _sampled(term, text)


def _sampled(term: Term, value: Value) -> Term:
    term.samples.add(value)
    return term


def constant_set(term: Term, value: Value | None) -> Term:
    """Note in the term of a set which elements it has, if they are numbers, strings or the like."""
    if type(value) is frozenset:
        element = term.part(Slot.ELEMENT).root
        for member in value:
            if isinstance(member, int | str | ModelValue):
                _sampled(element, member).members.add(member)
            else:
                constant_set(element, member)
    return term


def either(terms: list[Term]) -> Term:
    found = Term()
    for term in terms:
        found.unify(term)
    return found


def term_of(value: Value) -> Term:
    """The term for a value that TLC gave."""
    if isinstance(value, Fn | tuple):
        pairs = list(entries(value))
        if isinstance(value, Fn) and all(isinstance(key, str) for key, _ in pairs):
            return with_parts({str(key): term_of(item) for key, item in pairs})
        keys, items = (either([term_of(pair[side]) for pair in pairs]) for side in (0, 1))
        traits = [Trait.SEQUENCE] if isinstance(value, tuple) else []
        return function_of(keys, items, *traits)
    if isinstance(value, frozenset):
        return constant_set(set_of(either([term_of(element) for element in value])), value)
    if isinstance(value, Opaque):
        return Term(Trait.OPEN)
    if isinstance(value, Boolean):
        return Term(Trait.BOOLEAN)
    return _sampled(Term(Trait.INTEGER if isinstance(value, int) else Trait.TEXT), value)
