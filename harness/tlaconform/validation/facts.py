"""What a call tells of the terms in the spec's text, such as which key `data[k]` is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from tlaconform.actions.effects import Effects, Told
from tlaconform.actions.sites import Site
from tlaconform.actions.terms import Built, Selected, Term, Written, selected
from tlaconform.statespace.calls import Call
from tlaconform.validation.lines import LoggedCall
from tlaconform.values.loose import Items, Loose, OneOf, Pairs
from tlaconform.values.model import Fn, Value
from tlaconform.values.names import python_name
from tlaconform.values.paths import by_name


class Facts:
    """The values that some terms have in each step that a call may be, at one site."""

    def __init__(self) -> None:
        self._values: dict[Term, Loose] = {}

    def value(self, term: Term | None) -> Loose | None:
        if term in self._values:
            return self._values[term]
        if isinstance(term, Written):
            return term.value
        if isinstance(term, Selected):
            return _item(self.value(term.whole), term.key)
        if isinstance(term, Built):
            items = [item for _, part in term.items if (item := self.value(part)) is not None]
            return Items(tuple(items), "sequence") if len(items) == len(term.items) else None
        return None

    def learn(self, told: Told, value: Loose | None, path: tuple[Value, ...] = ()) -> None:
        """Note the value of a slot or a choice, or of its part at the end of a path."""
        for keys, whole in told:
            term: Term | None = whole
            part = value if keys[: len(path)] == path[: len(keys)] else None
            for key in keys[len(path) :]:
                part = _item(part, key)
            for key in path[len(keys) :]:
                term = selected(term, key)
            if term and part is not None:
                self._values.setdefault(term, part)


def facts_of_line(effects: Effects, call: LoggedCall | None) -> Iterator[tuple[Site, Facts]]:
    """Each site at which a line's step may be taken, with what the line tells of it there."""
    for site in effects.machine.sites:
        frames = [slots for action, slots in site.frames if not call or action.name == call.action]
        if not frames:
            continue
        facts, effect = Facts(), effects.of_site(site)
        for place, path, value in call.given if call else ():
            if isinstance(place, str):
                facts.learn(effect.choices.get(place, []), value, path)
            elif len(frames) == 1 and place < len(frames[0]):
                facts.learn(effect.slots[frames[0][place]], value, path)
        yield site, facts


def facts_of_call(
    effects: Effects, sites: Iterable[Site], call: Call
) -> Iterator[tuple[Site, Facts]]:
    """The same for a call of the spec, at the sites that have its branch."""
    for site in sites:
        facts, effect = Facts(), effects.of_site(site)
        for (_, slots), frame in zip(site.frames, call.frames, strict=True):
            for slot, value in zip(slots, frame.args, strict=True):
                facts.learn(effect.slots[slot], value)
        for name, value in call.choices:
            facts.learn(effect.choices.get(name, []), value)
        yield site, facts


@lru_cache(100_000)
def plain_key(key: Value) -> Value:
    """What all the spellings of a key have in common that a log may use for it."""
    named = by_name(key)
    return python_name(named) if isinstance(named, str) else named


def _item(whole: Loose | None, key: Value) -> Loose | None:
    """The item of a function that fits the whole; None if that cannot be told."""
    if isinstance(whole, Fn):
        return dict(whole.items()).get(key)
    if isinstance(whole, Pairs):
        wanted = plain_key(key)
        found = [item for own, item in whole.pairs if wanted in map(plain_key, _atoms(own))]
        return found[0] if len(found) == 1 else None
    items = whole.items if isinstance(whole, Items) and whole.kind != "set" else whole
    is_inside = isinstance(items, tuple) and isinstance(key, int) and 1 <= key <= len(items)
    return items[key - 1] if is_inside else None  # type: ignore[index, operator]


def _atoms(key: Loose) -> Iterable[Value]:
    if isinstance(key, OneOf):
        return key.readings
    return () if isinstance(key, Items | Pairs) else (key,)
