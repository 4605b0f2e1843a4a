"""The one record of something that a run did not check, from where it arises to every report."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Reason(Enum):
    """Why something was not checked."""

    UNCOMPARED_RESULT = "a method returned something, and `returns` does not say what it must be"
    IGNORED_CALL = "a call did nothing where only internal steps enable it"
    UNPROBED = "a step may have left a hidden variable wrong without that being found"
    UNSCHEDULED = "the runs under the scheduler leave something out"


class Gap(NamedTuple):
    """Something that the verdict says nothing about."""

    reason: Reason
    subject: str = ""
    """What was not checked, such as an action or a method; or the cause, where that says more."""


OLDER_THREADS = Gap(
    Reason.UNSCHEDULED,
    "the schedules of threads that were started before the driver, and that it waits for",
)
