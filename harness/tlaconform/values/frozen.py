"""The mapping that Python code gets for a record or a function."""

from __future__ import annotations

from typing import Any, NoReturn, Self, final


@final
class FrozenMap(dict[Any, Any]):
    """A hashable `dict` that refuses every change. `dict(m)` and `m.copy()` can be changed.

    It is a `dict` underneath so that lookups and copies run at full speed, and `json` takes it.
    """

    __slots__ = ("_hash",)
    _hash: int

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        dict.update(self, *args, **kwargs)
        return self

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Does nothing: `dict.__init__` could be called again to change the contents."""

    def __hash__(self) -> int:  # type: ignore[override]
        try:
            return self._hash
        except AttributeError:
            object.__setattr__(self, "_hash", hash(frozenset(self.items())))
            return self._hash

    def __reduce__(self) -> tuple[type[Self], tuple[dict[Any, Any]]]:
        return type(self), (dict(self),)

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc]
        """As for a `frozenset`, `m |= other` binds the name to a new mapping."""
        return type(self)(self | other)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            "a record or function from the spec cannot be changed: "
            "copy it with dict(...), or annotate the parameter as a dict"
        )

    __setitem__ = __delitem__ = __setattr__ = __delattr__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse
