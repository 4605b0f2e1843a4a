"""Where a spec keeps its messages: in a set, a bag or a queue, for all nodes or for each."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache

from tlaconform.values.compare import Difference, Distance, distance
from tlaconform.values.model import Fn, Value, entries, leaves
from tlaconform.values.paths import by_name

_REMEMBERED = 100_000


def levels_by_node(initial: Value | None, nodes: Collection[Value]) -> int:
    """How many keys in a row are nodes, as two are in `channel[sender][receiver]`."""
    pairs = [*entries(initial)] if isinstance(initial, Fn | tuple) else []
    if not any(_names_any(key, nodes) for key, _ in pairs):
        return 0
    return 1 + min(levels_by_node(item, nodes) for _, item in pairs)


def messages_in(network: Value | None, levels: int, others: Collection[Value]) -> frozenset[Value]:
    """All that may be a message in a variable.

    On its first `levels`, the parts of the `others` are left out: what is in the inbox of a third
    node is not the message that was sent.
    """
    if type(network) is frozenset:
        return network
    found: set[Value] = set()
    for key, item in entries(network) if isinstance(network, Fn | tuple) else ():
        if isinstance(network, Fn) and type(item) is int and not levels:  # a bag
            found.update([key] * (item > 0))
        elif not (levels and _names_any(key, others)):
            found |= {item, *messages_in(item, max(0, levels - 1), others)}
    return frozenset(found)


def message_distance(found: Sequence[Difference]) -> tuple[int, Distance]:
    """How unlike two messages are. A field that only has another name just breaks a tie."""
    lacking = {by_name(d.expected) for d in found if d.actual is None and d.expected is not None}
    extra = {by_name(d.actual) for d in found if d.expected is None and d.actual is not None}
    return len(found) - 2 * len(lacking & extra), distance(found)


@lru_cache(_REMEMBERED)
def numbers_of(message: Value) -> frozenset[int]:
    """Those that occur in it, by which most messages can be told apart at once."""
    return frozenset(leaf for leaf in leaves([message], set()) if type(leaf) is int)


def _names_any(key: Value, nodes: Collection[Value]) -> bool:
    return any(by_name(each) in nodes for each in (key if isinstance(key, tuple) else [key]))
