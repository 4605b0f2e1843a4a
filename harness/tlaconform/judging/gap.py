"""The one record of something that a run did not check, from where it arises to every report.

To add a reason, give `Reason` an entry, and log a `Gap` of it. The reports, `--strict` and
`exhaustive` take what they say of the gap from that entry.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto, unique
from typing import NamedTuple


class GapKind(Enum):
    """What a gap depends on, which decides where the reports of a part of a run put it."""

    LIMIT = auto()
    """It concerns all actions or operators alike. JUnit makes one skipped case of these."""
    STANDING = auto()
    """The model or the driver leaves it out, however far the run gets."""
    NOT_COMPARED = auto()
    """The same, for the whole of the action or operator that is its subject."""
    PROGRESS = auto()
    """This run did not get to it. Under pytest another test may, so the summary omits these."""


class Shortfall(NamedTuple):
    """What `--strict` says of a gap that keeps a run from being exhaustive."""

    why: str
    """A template, as in `Wording`."""
    remedy: str


class Wording(NamedTuple):
    """What the reports say of all the gaps that have one reason. An empty template says nothing.

    In a template, `{names}` lists the subjects of the gaps, `{counts}` lists each with its count,
    and `{total}` is the sum of the counts with the noun, as in `3 cases`. `{number}` is that sum
    alone, and `{s}` is the ending of a plural unless the sum is 1. `{noun}` is the noun, in the
    plural if there are several subjects. A sentence is written once for each `{cause}`, and once
    for each gap if it has `{subject}`.
    """

    kind: GapKind
    sentence: str
    """For the full list of what was not checked."""
    brief: str
    """For the summary in one line."""
    beside_name: str = ""
    """For the row of a table, if the subject is an action or an operator."""
    noun: str = ""
    shortfall: Shortfall | None = None
    """None if a run with such a gap can still be exhaustive."""


_WHOLE_MODEL = "check or record the whole model, without simulate and max-states"
LARGER_BUDGET = "give it a larger budget, or none"
_SAMPLED = Shortfall("the model is sampled", _WHOLE_MODEL)
_BOUNDED = Shortfall("the model is bounded", _WHOLE_MODEL)
_UNCHECKED = Shortfall(
    "{total} went unchecked", "give each action or operator listed its Python code"
)
_CONCEALED = Shortfall(
    "what the driver does not show may conceal a fault",
    "have state() give the variables on which the spec's steps depend",
)
_SAMPLED_CASES = Wording(
    GapKind.LIMIT,
    "the cases are a sample: the results for other arguments are unknown",
    "other arguments",
    shortfall=_SAMPLED,
)
_UNREACHED = Wording(
    GapKind.PROGRESS,
    "{total} unchecked, as the run did not get there: {counts}",
    "{total} that the run did not get to",
    beside_name="{number} not reached",
    shortfall=_UNCHECKED,
)
_UNREACHED_REFUSALS = Wording(
    GapKind.PROGRESS,
    "{total} unchecked: {counts}",
    "{total}",
    beside_name="{total}",
    noun="refusal",
)


@unique
class Reason(Enum):
    """Why something was not checked. The reports list the gaps in this order."""

    # How much of the model the run had

    SAMPLED_MODEL = Wording(
        GapKind.LIMIT,
        "the model is sampled: transitions outside the sample are unknown",
        "transitions outside the sample",
        shortfall=_SAMPLED,
    )
    BOUNDED_MODEL = Wording(
        GapKind.LIMIT,
        "the model is bounded: transitions beyond the bound on states are unknown",
        "transitions beyond the bound",
        shortfall=_BOUNDED,
    )
    SAMPLED_CASES = _SAMPLED_CASES
    GENERATED_CASES = _SAMPLED_CASES._replace(
        shortfall=Shortfall("generated cases are a sample", "check written cases alone")
    )
    BOUNDED_CASES = Wording(
        GapKind.LIMIT,
        "the model is bounded: the results in states beyond the bound are unknown",
        "states beyond the bound",
        shortfall=_BOUNDED,
    )
    BUDGET = Wording(
        GapKind.LIMIT,
        "all that the code did not reach within the budget of {subject} s",
        "what lies beyond the budget",
        shortfall=Shortfall(
            "the code did not reach all of the model within the budget", LARGER_BUDGET
        ),
    )
    UNLISTED_SET = Wording(
        GapKind.LIMIT,
        "{subject}, as TLC cannot list that set{cause}",
        "{names}",
        shortfall=Shortfall(
            "a set that TLC cannot list is sampled", "make it finite in the config"
        ),
    )
    CONSTRAINT = Wording(
        GapKind.LIMIT,
        "steps from {total} where the config ends the search",
        "steps from {total} where the config ends the search",
        noun="state",
    )
    OTHER_SCHEDULES = Wording(
        GapKind.LIMIT,
        "other concurrent calls and schedules than the {subject} that ran, from {total}",
        "other schedules",
        noun="state",
        shortfall=Shortfall("its schedules are a sample", "leave out `concurrent`"),
    )
    OTHER_CRASHES = Wording(
        GapKind.LIMIT,
        "the crashes that the budget had no time for",
        "other crashes",
        shortfall=Shortfall("its crashes are a sample", LARGER_BUDGET),
    )
    OTHER_NODE_RUNS = Wording(
        GapKind.LIMIT,
        "other runs of the nodes than the {total} that it made",
        "other runs (see --schedules)",
        noun="run",
        shortfall=Shortfall("the runs of nodes are a sample", "leave out --strict"),
    )
    NO_STEPS = Wording(
        GapKind.LIMIT,
        "the spec's steps: no step was compared, as only invariants and properties were judged",
        "any step (--invariants-only)",
        shortfall=Shortfall("no step was compared", "leave out --invariants-only"),
    )
    UNJUDGED = Wording(
        GapKind.LIMIT,
        "{names}{cause}",
        "{names} (not shown)",
    )
    NO_LISTENER = Wording(
        GapKind.LIMIT,
        "what is at {names}: no node listens there and `servers` lacks it, so nodes were refused",
        "what is at {names} (not in `servers`)",
    )
    IDLE_FAULT = Wording(
        GapKind.LIMIT,
        "what `faults` lists, and no packet of the nodes could have: {names};"
        " loss and duplicate are faults of UDP, and reset and split of TCP",
        "{names} (in `faults`, but possible for no packet)",
    )
    OTHER_PARTS = Wording(
        GapKind.LIMIT,
        "all that is outside this part of the run ({subject})",
        "the other parts of the run",
        shortfall=Shortfall("it is only a part", "run all of it"),
    )

    # What the user has left out

    HIDDEN = Wording(
        GapKind.LIMIT,
        "variables that state() leaves out: {names}",
        "{noun} {names}",
        noun="variable",
    )
    NO_STATE = Wording(
        GapKind.LIMIT,
        "variables of a driver without state(): {names}",
        "{noun} {names}",
        noun="variable",
    )
    UNSHOWN = Wording(
        GapKind.LIMIT,
        "variables that neither state() nor node_state() gives: {names}",
        "{noun} {names}",
        noun="variable",
    )
    NEVER = Wording(GapKind.LIMIT, "what `never` names: {names}", "what `never` names")
    NEVER_ANY_STEP = Wording(GapKind.NOT_COMPARED, "", "", beside_name="named under `never`")
    IGNORED_PATH = Wording(GapKind.LIMIT, "ignored paths: {names}", "{noun} {names}", noun="path")
    UNIMPLEMENTED = Wording(
        GapKind.STANDING, "still unimplemented: {names}", "{names} (unimplemented)"
    )
    UNSCHEDULED = Wording(GapKind.STANDING, "{subject}", "some schedules")
    INSIDE_LABELS = Wording(
        GapKind.STANDING,
        "switches inside the code of a label: that takes --concurrent",
        "switches inside a label",
    )
    CANCELLING = Wording(
        GapKind.STANDING, "cancelling {names}: that takes --concurrent", "cancelling {names}"
    )
    NEVER_KILLED = Wording(
        GapKind.STANDING,
        "crashes in {names}: the spec never enables `crash_step` both before and after such a call",
        "crashes in {names}",
        shortfall=Shortfall(
            "the process never dies in {names}", "enable the crash there, or narrow `crashes`"
        ),
    )
    UNCOMPARED_RESULT = Wording(
        GapKind.STANDING,
        "what these methods return: {names}; the driver's `returns` would compare that",
        "the {noun} of {names}",
        noun="result",
    )
    UNCALLED_FUNCTION = Wording(
        GapKind.STANDING,
        "functions for operators that this run does not call: {names}",
        "{noun} {names}",
        noun="function",
    )

    # Whole actions and operators

    NEVER_ENABLED = Wording(
        GapKind.NOT_COMPARED,
        "actions that are never enabled: {names}",
        "{names} (never enabled)",
        beside_name="never enabled",
    )
    IN_NO_RUN = Wording(
        GapKind.PROGRESS,
        "actions that no run of the nodes took: {names}",
        "{names} (in no run)",
        beside_name="in no run",
    )
    NO_FUNCTION = Wording(
        GapKind.NOT_COMPARED,
        "operators without a function: {names}",
        "{names} (no function)",
        beside_name="no function",
        noun="case",
        shortfall=_UNCHECKED,
    )
    NO_CASES = Wording(
        GapKind.NOT_COMPARED,
        "operators without cases: {names}",
        "{names} (no cases)",
        beside_name="no cases",
    )
    NO_DEFINED_CASE = Wording(
        GapKind.NOT_COMPARED,
        "operators without a defined case: {names}",
        "{names} (no defined case)",
        beside_name="no defined case",
    )

    # What the cases of an operator leave untried

    UNDEFINED_CASES = Wording(
        GapKind.STANDING,
        "{total} undefined in the spec: {counts}",
        "{total} undefined in the spec",
        beside_name="{number} undefined",
        noun="case",
    )
    OUTSIDE_ANNOTATIONS = Wording(
        GapKind.STANDING,
        "{total} outside the function's annotations: {counts}",
        "{total} outside the annotations",
        beside_name="{number} outside the annotations",
        noun="generated case",
    )
    TOO_COSTLY = Wording(
        GapKind.STANDING,
        "{total} too large for the function's time or stack: {counts}",
        "{total} too large for the function",
        noun="generated case",
    )
    ONLY_FALSE = Wording(
        GapKind.STANDING,
        "operators that were only ever FALSE: {names}",
        "a TRUE result of {names}",
        beside_name="only ever FALSE",
    )
    ONLY_TRUE = Wording(
        GapKind.STANDING,
        "operators that were only ever TRUE: {names}",
        "a FALSE result of {names}",
        beside_name="only ever TRUE",
    )
    MOSTLY_UNDEFINED = Wording(
        GapKind.STANDING,
        "operators that are mostly undefined on their cases: {names}",
        "",
        beside_name="mostly undefined",
    )
    UNDECIDED_PART = Wording(
        GapKind.STANDING,
        "{subject}: {cause}",
        "{total} of {names} that no case decides",
        beside_name="{total} undecided",
        noun="part",
    )

    # Calls that the driver gives no way to test

    DISABLED_CALLS = Wording(
        GapKind.STANDING,
        "any calls that the spec disables: the driver's `rejects` would test those",
        "disabled calls",
    )
    IDLE_ACTION = Wording(
        GapKind.STANDING,
        "the code for {names}: such a step changes nothing, and has no method",
        "{names} (no method)",
    )
    WITHOUT_METHOD = Wording(
        GapKind.STANDING,
        "{total} with no change, on which no method ran: {counts}",
        "{total} without a method",
        beside_name="{number} without a method",
        noun="transition",
        shortfall=_UNCHECKED,
    )
    UNTRIED_REFUSALS = Wording(
        GapKind.STANDING,
        "refusals of {names}: {cause}",
        "refusals of {names}",
        beside_name="refusals: {cause}",
    )

    # What the run did not get to, or could not see

    NO_SCHEDULES = Wording(
        GapKind.PROGRESS,
        "concurrent calls, which are made only after the whole ordinary check has agreed",
        "concurrent calls",
        shortfall=Shortfall("it made no concurrent calls", "leave out `concurrent`"),
    )
    UNEXERCISED = Wording(
        GapKind.PROGRESS,
        "{number} allowed result{s} not exercised, as the code chose another: {counts}",
        "{total} that the code did not choose",
        beside_name="{number} not exercised",
        noun="transition",
        shortfall=_UNCHECKED._replace(
            remedy="have the driver's methods take the spec's choices as parameters"
        ),
    )
    UNEXERCISED_EXAMPLE = Wording(GapKind.PROGRESS, "not exercised: {subject} giving {cause}", "")
    SEVERAL_STEPS = Wording(
        GapKind.STANDING,
        "whether the code takes each of these steps, where one event stood for them all: {names}",
        "single steps, where only a detour explains an event",
    )
    IGNORED_CALL = Wording(
        GapKind.STANDING,
        "calls of {names} that did nothing where only internal steps enable them:"
        " the driver's `rejects` would test those",
        "calls of {names} that did nothing",
        shortfall=_CONCEALED,
    )
    UNPROBED = Wording(
        GapKind.STANDING,
        "wrong values in the hidden parts of the state: {subject}",
        "wrong values in the hidden state",
        shortfall=_CONCEALED,
    )
    INTERNAL_NEVER_TAKEN = Wording(
        GapKind.STANDING,
        "internal actions that the code never took, as far as it showed: {names}",
        "{names} (internal, and never taken)",
        beside_name="internal, and never taken",
        shortfall=Shortfall(
            "the code never took some of its internal actions",
            "leave out of `internal` what the code does not take by itself",
        ),
    )
    UNREACHED_TRANSITIONS = _UNREACHED._replace(noun="transition")
    UNREACHED_CASES = _UNREACHED._replace(noun="case")
    UNREACHED_REFUSALS = _UNREACHED_REFUSALS
    REFUSALS_BEYOND_BUDGET = _UNREACHED_REFUSALS._replace(shortfall=_UNCHECKED)

    # Logs

    UNLOGGED = Wording(
        GapKind.LIMIT, "variables that no line gives: {names}", "{noun} {names}", noun="variable"
    )
    OTHER_RUNS = Wording(
        GapKind.LIMIT,
        "any other run of the code",
        "any other run of the code",
        shortfall=Shortfall("logs are a sample", "check the code with a driver"),
    )


@dataclass(frozen=True)
class Gap:
    """Something that the verdict says nothing about."""

    reason: Reason
    subject: str = ""
    """What was not checked, such as one action or one variable."""
    count: int | None = None
    """How many of the reason's noun it leaves out, if those are counted."""
    cause: str = ""
    """What its sentence says besides."""

    @property
    def kind(self) -> GapKind:
        return self.reason.value.kind

    @property
    def noun(self) -> str:
        return self.reason.value.noun

    @property
    def shortfall(self) -> Shortfall | None:
        """None unless it keeps the run from being exhaustive, which a count of 0 does not."""
        return None if self.count == 0 else self.reason.value.shortfall


OLDER_THREADS = Gap(
    Reason.UNSCHEDULED,
    "the schedules of threads that were started before the driver, and that it waits for",
)
CLOSED_BY_ANY_RUN = (Reason.UNSHOWN, Reason.IDLE_FAULT)
"""Such a gap is one of the whole check only if each of its parts has it."""
_POSITIONS = {reason: position for position, reason in enumerate(Reason)}


def in_order(gaps: Iterable[Gap]) -> list[Gap]:
    """The gaps as the reports list them. Those with one reason keep their order."""
    return sorted(gaps, key=lambda gap: _POSITIONS[gap.reason])
