"""Which jars have a bug or a limit that current TLC has lost.

The mends in `link_classes/tlaconform/mends` apply to every jar, so they need no date.
"""

from __future__ import annotations

from tlaconform.tlc.locate import Tlc

NEWEST = "`tlaconform install-tlc --current` fetches the newest TLC"


def is_older_than(tlc: Tlc, day: str) -> bool:
    """Whether it may lack a change that current TLC got on a day, such as `2025.02.20`.

    That holds for the numbered releases, and for a jar that does not say when it was built.
    """
    year = tlc.version.partition(".")[0]
    return not (len(year) == 4 and tlc.version >= day)
