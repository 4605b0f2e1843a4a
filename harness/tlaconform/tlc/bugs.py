"""The known bugs by which a TLC gives a wrong result, and which jars have them."""

from __future__ import annotations

from typing import NamedTuple

from tlaconform.tlc.locate import Tlc


class Bug(NamedTuple):
    issue: int
    """Its number in the tracker of tlaplus/tlaplus."""
    fixed: str
    """The first day on which builds of current TLC lack it. No numbered release has the fix."""
    effect: str
    is_avoided: bool = True
    """Whether tlaconform keeps a spec from meeting it."""

    def is_in(self, tlc: Tlc) -> bool:
        """A jar that does not say when it was built may have any of them."""
        year = tlc.version.partition(".")[0]
        return not (len(year) == 4 and tlc.version >= self.fixed)


CACHED_ARGUMENT = Bug(798, "2023.09.23", "a primed argument loses or invents steps")
LARGE_FINGERPRINT_SET = Bug(1112, "2025.02.11", "an off-heap set of fingerprints loses states")
LOST_EXCEPT = Bug(1145, "2025.02.20", "a function that is read as a sequence loses its EXCEPT")
SHARED_EXCEPT = Bug(1302, "2026.02.13", "one EXCEPT damages another on the same function")
ENABLED_IN_INSTANCE = Bug(
    725,
    "2026.03.11",
    "ENABLED can be wrong for an action of an instance that passes a primed variable in a LAMBDA"
    " to SelectSeq or another operator with Java code",
    is_avoided=False,
)
BUGS = (CACHED_ARGUMENT, LARGE_FINGERPRINT_SET, LOST_EXCEPT, SHARED_EXCEPT, ENABLED_IN_INSTANCE)
