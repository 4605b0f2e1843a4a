"""Every option, declared once for the keys of a suite, the command line and the API.

Each group is a `TypedDict`, so it also gives the API's keywords their types. To add an option,
declare it in the group of the commands that take it. Its value then arrives in each field of the
same name in `Settings`, in `Suite` and in the `Options` of a run.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, TypedDict, get_type_hints

from tlaconform.project.option_types import (
    CASES,
    CONDITION,
    COUNT,
    DOMAIN,
    DURATION,
    FINITE_SECONDS,
    FUNCTION,
    INTEGER,
    PATH,
    RESULT,
    SECONDS,
    SHARD,
    SWITCH,
    TEXT,
    THREADS,
    WHOLE,
    OptionType,
)

File = str | os.PathLike[str]


@dataclass(frozen=True)
class Option:
    """One option's type, help and spellings. By default they follow from its name."""

    type: OptionType
    metavar: str | None
    help: str
    _: KW_ONLY
    repeats: bool = False
    """It takes several values, which are added to those of the suite."""
    flag: str = ""
    key: str | None = ""
    """None if a suite cannot set it."""


class SuiteKeys(TypedDict, total=False):
    """What a suite is made of. The API takes these as arguments of their own."""

    spec: Annotated[File, Option(PATH, "PATH", "The module.")]
    impl: Annotated[
        str, Option(TEXT, "TARGET", "The code: package.module[:Name] or file.py[:Name].")
    ]
    trace: Annotated[File, Option(PATH, "PATH", "The suite's recorded trace.")]
    logs: Annotated[
        Iterable[File], Option(PATH, "PATH", "The logs of a run, or patterns.", repeats=True)
    ]


class ToolOptions(TypedDict, total=False):
    """Which TLC runs, and where it finds modules."""

    libraries: Annotated[
        Iterable[File],
        Option(
            PATH,
            "PATH",
            "A folder or a jar with further modules.",
            repeats=True,
            flag="library",
            key="library",
        ),
    ]
    jar: Annotated[File | None, Option(PATH, "PATH", "The tla2tools.jar to use.")]
    timeout: Annotated[
        float | None,
        Option(
            SECONDS,
            "SECONDS",
            "The longest that TLC, or one step of the code, may take.  [default: 600 and 60]",
        ),
    ]


class TlcOptions(ToolOptions, total=False):
    """The options of every command that asks TLC about an existing project."""

    modules: Annotated[
        Iterable[File],
        Option(
            PATH,
            "PATH",
            "Use this file in place of the module of the same name.",
            repeats=True,
            flag="module",
            key="module",
        ),
    ]
    cache: Annotated[
        bool,
        Option(SWITCH, None, "With --no-cache, run TLC even if its results are known.", key=None),
    ]


class MachineOptions(TypedDict, total=False):
    """What makes a state machine of a spec."""

    config: Annotated[
        File | None, Option(PATH, "PATH", "TLC's config.  [default: the .cfg beside the spec]")
    ]
    actions: Annotated[
        Iterable[str],
        Option(
            TEXT,
            "NAME",
            "Take this definition for an action, whatever its text is like.",
            repeats=True,
            flag="action",
        ),
    ]
    choices: Annotated[
        Iterable[str],
        Option(
            TEXT,
            "[ACTION.]NAME",
            "Take the witness of this name for a choice, even in a guard.",
            repeats=True,
            flag="choice",
        ),
    ]


class SeedOptions(TypedDict, total=False):
    """What TLC's simulation, generated cases and the walks through the code share."""

    seed: Annotated[int | None, Option(INTEGER, "S", "The seed of all sampling.  [default: 0]")]


class SizeOptions(TypedDict, total=False):
    """What bounds both TLC's search and the search through logs."""

    max_states: Annotated[int | None, Option(COUNT, "N", "Stop after N states.")]


class ModelOptions(MachineOptions, SeedOptions, TlcOptions, SizeOptions, total=False):
    """What TLC explores."""

    cases: Annotated[
        File | None,
        Option(CASES, "PATH|auto", "Take the operators, on this module's or on generated cases."),
    ]
    generate: Annotated[
        int | None, Option(COUNT, "N", "Also generate up to N cases for each operator.")
    ]
    domains: Annotated[
        Mapping[str, str] | Iterable[str],
        Option(
            DOMAIN,
            "NAME=SET",
            "Generate a parameter, or Operator.NAME, from this TLA+ set.",
            repeats=True,
            flag="domain",
        ),
    ]
    simulate: Annotated[int | None, Option(COUNT, "N", "Sample N random behaviours.")]
    depth: Annotated[
        int | None, Option(COUNT, "D", "The length of a random behaviour.  [default: 100]")
    ]


class NoneOptions(TypedDict, total=False):
    """What drivers and logs share in how their values are read."""

    none: Annotated[
        str | None, Option(TEXT, "VALUE", "The spec's value that None, or null, stands for.")
    ]


class BindingOptions(NoneOptions, total=False):
    """How the code's values are compared with the spec's."""

    ignore: Annotated[
        Iterable[str],
        Option(TEXT, "PATH", "Do not compare this, as in messages[*].log.", repeats=True),
    ]


class StepOptions(TypedDict, total=False):
    """What a driver's members of the same names say. For one action, the option prevails."""

    returns: Annotated[
        Mapping[str, str] | Iterable[str],
        Option(RESULT, "ACTION=EXPR", "What the action's calls must return.", repeats=True),
    ]
    internal: Annotated[
        Mapping[str, str | bool] | Iterable[str],
        Option(
            CONDITION,
            "ACTION[=EXPR]",
            "The code takes these steps by itself, with no call or line of their own.",
            repeats=True,
        ),
    ]
    never: Annotated[
        Mapping[str, str | bool] | Iterable[str],
        Option(
            CONDITION,
            "ACTION[=EXPR]",
            "The code never takes these steps, or has no function for this operator.",
            repeats=True,
        ),
    ]


class BoundOptions(TypedDict, total=False):
    """What bounds both a run of the code and the search through logs."""

    max_internal: Annotated[
        int | None,
        Option(COUNT, "N", "The most internal steps in a row to look for.  [default: 100]"),
    ]
    budget: Annotated[
        float | None, Option(FINITE_SECONDS, "SECONDS", "End the run when this time is spent.")
    ]


class RunOptions(BoundOptions, total=False):
    """How much is checked, and where the code runs."""

    walks: Annotated[
        int | None,
        Option(WHOLE, "N", "How many random whole paths to walk.  [default: 10 to 50]"),
    ]
    only: Annotated[
        str | None,
        Option(TEXT, "NAME", "Check one action or operator, or repeat one mismatch.", key=None),
    ]
    jobs: Annotated[
        int,
        Option(
            WHOLE,
            "N",
            "Processes that run the code; 0 runs it in this one.  [default: 1]",
            key=None,
        ),
    ]
    shard: Annotated[
        str | tuple[int, int] | None, Option(SHARD, "I/N", "Check the I-th of N parts.", key=None)
    ]
    concurrent: Annotated[
        int | None,
        Option(THREADS, "N", "Also make calls from up to N threads or tasks at once."),
    ]
    schedules: Annotated[
        int | None,
        Option(COUNT, "N", "How many schedules to try.  [default: 20000, for at most 20 s]"),
    ]
    strict: Annotated[
        bool | None,
        Option(SWITCH, None, "Exit with 2 if the run is not exhaustive."),
    ]


class LogOptions(TypedDict, total=False):
    """How logs are read, and what is checked of them."""

    skew: Annotated[
        float | None,
        Option(DURATION, "TIME", "How far the times of one log may be off, in either direction."),
    ]
    invariants: Annotated[
        bool | None,
        Option(
            SWITCH,
            None,
            "With --no-invariants, do not check the config's invariants and safety properties.",
        ),
    ]
    convert: Annotated[
        str | Callable[..., object] | None,
        Option(FUNCTION, "TARGET", "A function that turns a line of your log into one of ours."),
    ]


class ValidateOptions(
    StepOptions, LogOptions, NoneOptions, BoundOptions, SizeOptions, MachineOptions, TlcOptions
):
    """The options of `validate`."""

    each: Annotated[
        bool | None,
        Option(
            SWITCH, None, "Take each log, or each folder of logs, as a run of its own.", key=None
        ),
    ]


class CheckOptions(BindingOptions, StepOptions, RunOptions, ModelOptions):
    """The options of `check`."""

    invariants_only: Annotated[
        bool | None,
        Option(SWITCH, None, "Judge nodes by the config's invariants and action properties alone."),
    ]


class ReplayOptions(
    BindingOptions, StepOptions, RunOptions, MachineOptions, SeedOptions, TlcOptions
):
    """The options of `replay`."""


def declared(group: type) -> dict[str, Option]:
    """The options of a group, by their names."""
    hints = get_type_hints(group, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


OPTIONS = declared(SuiteKeys) | declared(CheckOptions) | declared(ValidateOptions)
FLAGS = {name: f"--{each.flag or name.replace('_', '-')}" for name, each in OPTIONS.items()}
"""The flag of each option, by its name."""
KEYS = {
    each.key or name.replace("_", "-"): name
    for name, each in OPTIONS.items()
    if each.key is not None
}
"""The name of the option that each key of a suite sets."""
