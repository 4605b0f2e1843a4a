"""Why a search through logs has ended without a verdict, and what may bring one."""

from __future__ import annotations

from typing import Self

from tlaconform.errors import TlaconformError

_SAY_MORE = "or let the lines say more, such as times, arguments, choices or the state"
_BOUND_INTERNAL = "or give a condition to an internal action that can be repeated without end"


class Undecided(TlaconformError):
    """No explanation was found, but there may be one."""

    @classmethod
    def out_of_time(cls, seconds: float) -> Self:
        return cls(
            f"undecided: the search has used up its {seconds:g} s",
            fix=f"raise --timeout or --budget; {_SAY_MORE}",
        )

    @classmethod
    def at_max_states(cls, limit: int) -> Self:
        return cls(
            f"undecided: the search would have to hold more than {limit:,} states",
            fix=f"raise --max-states; {_SAY_MORE}",
        )

    @classmethod
    def at_max_internal(cls, limit: int) -> Self:
        return cls(
            f"undecided: the search has stopped at {limit:,} internal steps in a row",
            fix="raise --max-internal",
        )

    def add_hint_on_internal_steps(self) -> None:
        self.fix += f"; {_BOUND_INTERNAL}"
