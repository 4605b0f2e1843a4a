"""The part of a suite that a run is to check, and the selectors by which `--only` names one."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from tlaconform.statespace.calls import Valuation
from tlaconform.values.model import function
from tlaconform.values.show import show

SCHEDULE = "schedule"
"""What the selector of concurrent calls, or of a run of nodes, begins with."""


@dataclass(frozen=True)
class Part:
    """Which steps or cases to check."""

    shard: tuple[int, int] = (1, 1)
    only: str | None = None
    """An action or operator, or `Name@digest` for one step or case of it."""

    def __str__(self) -> str:
        shard = "shard {}/{}".format(*self.shard) if self.shard[1] > 1 else ""
        return ", ".join(filter(None, [shard, self.only and f"only {self.only}"]))

    @property
    def is_everything(self) -> bool:
        return self.shard[1] == 1 and not self.only

    @property
    def is_one_schedule(self) -> bool:
        """Whether it names one run of concurrent calls or of nodes."""
        return (self.only or "").startswith(f"{SCHEDULE}@") and "/" in (self.only or "")

    def selects(self, name: str, text: Callable[[], str]) -> bool:
        if self.only is None or self.only == name:
            return True
        return self.only.startswith(f"{name}@") and self.only == selector(name, text())


def selector(name: str, text: str) -> str:
    """What `--only` takes to name the step or the case with this text."""
    return f"{name}@{digest(text, 10)}"


def state_digest(valuation: Valuation) -> str:
    """What stands for a state in a selector, however TLC has numbered it."""
    return digest(show(function(valuation)), 8)


def digest(text: str, length: int) -> str:
    """A few hexadecimal digits that stand for a text in a selector."""
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:length]
