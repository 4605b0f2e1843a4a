"""Which items of two revisions correspond, which of those differ, and what depends on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tlaconform.revisions.inventory import Inventory, Key, SpecItem
from tlaconform.revisions.results import SpecChange, Status
from tlaconform.syntax.meaning import shows_order

_MatchRule = Callable[[SpecItem], Hashable]


@dataclass(frozen=True, eq=False)
class ItemPair:
    """An item of the old revision with its counterpart in the new one. One may be missing."""

    name: str
    old: SpecItem | None
    new: SpecItem | None
    item: SpecItem
    """The new item, or the old one if it was removed."""
    keys: frozenset[Key]
    """The keys under which the models know the item."""
    has_shifted: bool = False
    """Its text says the same, but what its names or its selectors stand for is something else."""

    @property
    def status(self) -> Status | None:
        if self.old is None or self.new is None:
            return "removed" if self.old else "added"
        return "changed" if self.has_shifted or self.old.meaning != self.new.meaning else None

    def change(self) -> SpecChange:
        status, kind, at = self.status or "changed", self.item.kind, self.item.location
        old, new = (each.text if each else "" for each in (self.old, self.new))
        return SpecChange(name=self.name, status=status, kind=kind, location=at, old=old, new=new)


class ChangeSet:
    """The items in which two revisions differ. `root` is the root module's name in the models."""

    def __init__(self, old: Inventory, new: Inventory, root: str = "") -> None:
        self.old, self.new = old, new

        def keys(*sides: tuple[SpecItem | None, Inventory]) -> frozenset[Key]:
            known = ((item.key, side.spec.root.name) for item, side in sides if item)
            return frozenset((root, k[1]) if root and k[0] == own else k for k, own in known)

        matches = self._match_items()
        self._namesakes = Counter(item.key[1] for _, _, item in matches)
        self._all = [
            ItemPair(self._name(item), was, now, item, keys((was, old), (now, new)))
            for was, now, item in matches
        ]
        shifted = self._shifted()
        self._all = [replace(e, has_shifted=True) if e in shifted else e for e in self._all]
        self.pairs = [pair for pair in self._all if pair.status and not self._is_implied(pair)]
        """The items that differ, in the order of the new revision."""
        self.keys = {key for pair in self.pairs for key in pair.keys}

    @property
    def may_behave_differently(self) -> bool:
        return bool(self.pairs) or self.has_other_choice_order

    @cached_property
    def has_other_choice_order(self) -> bool:
        """Whether TLC reads the strings in another order, in a spec where that can show."""
        old, new = self.old.meanings, self.new.meanings
        return (old.choice_order, old.built_order) != (new.choice_order, new.built_order)

    @property
    def order_followers(self) -> list[ItemPair]:
        """The items whose own text, such as a `CHOOSE`, can show the order of strings."""
        return [pair for pair in self._all if any(map(shows_order, pair.item.nodes))]

    @cached_property
    def affected(self) -> list[ItemPair]:
        """The unchanged definitions that depend on a change, or now use another namesake."""
        if not self.pairs:
            return []
        found = []
        for pair, before, after in self._unchanged_with_needs(self._all):
            kinds = ("definition", "assumption", "instance")
            is_touched = before != after or any(each.status for each in after)
            if pair.item.kind in kinds and pair.item.is_named and is_touched:
                found.append(pair)
        return found

    def _unchanged_with_needs(
        self, pairs: Iterable[ItemPair]
    ) -> Iterator[tuple[ItemPair, set[ItemPair], set[ItemPair]]]:
        """Each unchanged one of these items, with all that it depends on before and after."""
        old_pairs = {pair.old.key: pair for pair in self._all if pair.old}
        new_pairs = {pair.new.key: pair for pair in self._all if pair.new}
        for pair in pairs:
            if pair.old and pair.new and not pair.status:
                before = {old_pairs[key] for key in self.old.needs([pair.old.key])}
                yield pair, before, {new_pairs[key] for key in self.new.needs([pair.new.key])}

    def _shifted(self) -> set[ItemPair]:
        """The definitions that mean something else, where no other change accounts for that."""

        def means_otherwise(pair: ItemPair) -> bool:
            if not (pair.old and pair.new) or pair.status:
                return False
            before, after = self.old.digests(pair.old.key), self.new.digests(pair.new.key)
            return bool(before - after and after - before)

        found = self._unchanged_with_needs(filter(means_otherwise, self._all))
        needs = {pair: before | after for pair, before, after in found}
        return {
            pair
            for pair, needed in needs.items()
            if not any(each.status or pair not in needs.get(each, [pair]) for each in needed)
        }

    def _match_items(self) -> list[tuple[SpecItem | None, SpecItem | None, SpecItem]]:
        """Pair the items. Each rule matches those that are left, where the match is unambiguous."""

        def place(item: SpecItem) -> str | None:
            return None if item.key[0] in self._root_names else item.key[0]

        def claim(item: SpecItem) -> bool:
            return item.kind in ("assumption", "theorem") and not item.is_named

        rules: list[_MatchRule] = [
            lambda item: (place(item), item.kind, item.meaning) if claim(item) else item.key,
            lambda item: (place(item), item.key[1]),
            lambda item: item.is_named and item.key[1],  # moved to another module
            lambda item: claim(item) and item.meaning,
            lambda item: claim(item) and (place(item), item.kind),
        ]
        left, right = dict(self.old.items), dict(self.new.items)
        partners: dict[Key, SpecItem] = {}
        for rule in rules:
            candidates = _sole(left, rule)
            for mark, item in _sole(right, rule).items():
                if mark in candidates:
                    partners[right.pop(item.key).key] = left.pop(candidates[mark].key)
        return [
            *((partners.get(key), item, item) for key, item in self.new.items.items()),
            *((item, None, item) for item in left.values()),
        ]

    @cached_property
    def _root_names(self) -> set[str]:
        """The root counts as one module under both names, unless the other side imports it."""
        old, new = self.old.spec, self.new.spec
        renamed = old.root.name not in new.modules and new.root.name not in old.modules
        return {old.root.name, new.root.name} if renamed else {new.root.name}

    def _name(self, item: SpecItem) -> str:
        module, name = item.key
        if not module or module in self._root_names:
            return name
        if not item.is_named:
            return f"{name} in {module}"
        visible = item.key in (self.new.visible(name), self.old.visible(name))
        return name if visible or self._namesakes[name] == 1 else f"{module}!{name}"

    def _is_implied(self, pair: ItemPair) -> bool:
        """Whether it is an `EXTENDS` of a module that is new or gone as a whole."""
        module = pair.item.key[0]
        in_both = module in self.old.spec.modules and module in self.new.spec.modules
        return pair.item.kind == "extends" and not (in_both or module in self._root_names)


def _sole(items: dict[Key, SpecItem], rule: _MatchRule) -> dict[Hashable, SpecItem]:
    marks = {key: rule(item) for key, item in items.items()}
    counts = Counter(marks.values())
    return {mark: items[key] for key, mark in marks.items() if mark and counts[mark] == 1}
