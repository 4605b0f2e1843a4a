"""One run of TLC's own model checker, with its marked lines streamed to the caller."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tlaconform.tlc.java import Java
from tlaconform.tlc.jvm import CLASSES, START, Jvm, Program, silent_exit
from tlaconform.tlc.locate import Tlc
from tlaconform.tlc.messages import Failure, read_distinct_states, read_failure, read_warnings
from tlaconform.tlc.output import Output
from tlaconform.tlc.process import Child, TimedOut

_STATES = "tlc-states"


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a run ended. The search is complete only if it neither was stopped nor failed."""

    stopped: bool
    distinct_states: int | None
    warnings: list[str]
    failure: Failure | None
    java: Java


def run_tlc(
    tlc: Tlc,
    files: Mapping[str, str],
    root: str,
    *,
    on_lines: Callable[[list[str]], bool],
    marker: str,
    options: Sequence[str] = (),
    properties: Sequence[str] = (),
    class_path: Sequence[Path] = (),
    timeout: float | None,
) -> Outcome:
    """Check the module `root` with `root.cfg`; `files` maps their names, and others, to texts.

    `on_lines` gets the printed lines that start with `marker`, in order, up to TLC's first
    error, and stops TLC by returning False. A string prints with its quotes, so a marker
    usually starts with one. `options` are for TLC and `properties` for Java.
    """
    program = Program(
        tlc=tlc,
        files=files,
        arguments=[START, "checker", *_tlc_options(tlc, options), root],
        properties=properties,
        class_path=[CLASSES, *class_path],
    )
    with ExitStack() as stack:
        jvm = Jvm(stack, program, partial(_follow, marker, on_lines, timeout))
        output, stopped, failure = jvm.result
        if not stopped and failure is None:
            jvm.finish()
    states = None if stopped else read_distinct_states(output)
    return Outcome(stopped, states, read_warnings(output), failure, jvm.java)


def _tlc_options(tlc: Tlc, options: Sequence[str]) -> list[str]:
    """One worker and fixed seeds make a run repeatable."""
    defaults = {
        "-workers": "1",
        "-fp": "0",
        "-seed": "0",
        "-checkpoint": "0",
        # The share of the heap for fingerprints, allocated at the start. More spill to disk.
        "-fpmem": "0.005",
    }
    return [
        *("-tool", "-deadlock", "-metadir", _STATES),
        *(["-noGenerateSpecTE"] if tlc.writes_trace_specs else []),
        *(word for pair in defaults.items() if pair[0] not in options for word in pair),
        *options,
    ]


def _follow(
    marker: str, on_lines: Callable[[list[str]], bool], timeout: float | None, child: Child
) -> tuple[Output, bool, Failure | None]:
    """The output, whether `on_lines` stopped TLC, and otherwise how TLC failed, if it did."""
    output = Output(marker)
    try:
        for chunk in child.output(timeout):
            if (lines := output.feed(chunk)) and not on_lines(lines):
                return output, True, None
    except TimedOut:
        if not output.failed:  # an error that TLC was still explaining says more
            return output, False, Failure("timeout", f"TLC did not finish in {timeout:g} s")
        child.end()
    output.close()
    if not output.messages:
        raise silent_exit(output.other_lines, child)
    return output, False, read_failure(output, child.process.returncode)
