"""The words for a suite's verdict and for a mismatch, which the document and the JSON share."""

from __future__ import annotations

import os
import shlex
import subprocess

from tlaconform.checking.results import SuiteResult
from tlaconform.judging.mismatch import INIT, Mismatch
from tlaconform.report import validation
from tlaconform.report.text import counted
from tlaconform.scheduling.timeline import SPEC, THE_NETWORK
from tlaconform.statespace.calls import call_text
from tlaconform.statespace.graph import Graph
from tlaconform.validation.results import LogSuiteResult


def unit(result: SuiteResult) -> str:
    return "transition" if isinstance(result.behaviour, Graph) else "case"


def scope(result: SuiteResult) -> str:
    """How much of the model the verdict is about."""
    if result.suite.logs:
        return "logged"
    if result.exhaustive and result.gaps:
        is_machine = isinstance(result.behaviour, Graph)
        return f"exhaustive over {'transitions' if is_machine else 'defined cases'}"
    if result.exhaustive:
        return "exhaustive"
    extent = result.extent if result.extent != "complete" else ""
    limits = ["not exhaustive" if result.suite.budget else extent, result.part]
    if (result.is_concurrent or result.binding.has_nodes) and "not exhaustive" not in limits:
        limits.insert(0, "not exhaustive")
    return ", ".join(filter(None, limits)) or "not exhaustive"


def share(result: SuiteResult) -> str:
    """How much was checked, such as `42 of 48 transitions`; empty if TLC gave nothing."""
    if result.suite.invariants_only or not (result.behaviour or isinstance(result, LogSuiteResult)):
        return ""
    noun = "line" if result.suite.logs else unit(result)
    return f"{result.checked:,} of {counted(result.transitions, noun)}"


def verdict_line(result: SuiteResult) -> str:
    """What follows the suite's name and its verdict."""
    if isinstance(result, LogSuiteResult):
        return validation.summary(result.validation)
    if result.behaviour is None:
        return "the logs are undecided" if result.suite.logs else "nothing was compared"
    if result.suite.invariants_only:
        return f"no step was compared: {', '.join(_of_invariants(result))}"
    parts = [f"{share(result)} checked"]
    if isinstance(result.behaviour, Graph):
        refusals = sum(row.refusals_checked for row in result.coverage)
        parts += [counted(result.states, "state")]
        drivers = 0 if result.binding.restores else result.drivers
        internal = sum(row.internal for row in result.coverage)
        counts = {
            "internal step": internal,
            "refusal": refusals,
            "walk": result.walks,
            "run" if result.binding.has_nodes else "schedule": result.schedules,
            "crash": result.crashes,
            "driver": drivers,
        }
        parts += [counted(count, noun) for noun, count in counts.items() if count]
    else:
        parts += [counted(sum(bool(row.checked) for row in result.coverage), "operator")]
        if thin := sum(row.is_thin for row in result.operators):
            parts += [f"{thin:,} of them not covered"]
    if result.mismatches:
        parts.insert(0, counted(sum(found.count for found in result.mismatches), "mismatch"))
    return f"{scope(result)}: {', '.join(parts)}"


def _of_invariants(result: SuiteResult) -> list[str]:
    counts = {"mismatch": len(result.mismatches), "run": result.schedules, "crash": result.crashes}
    judged = f"judged only by {', '.join(result.judged)}" if result.judged else "nothing was judged"
    return [*(counted(count, noun) for noun, count in counts.items() if count), judged]


def headline(mismatch: Mismatch) -> str:
    if mismatch.is_of_log:
        return f"{mismatch.location}: {validation.headline(mismatch)}"
    return f"{failing_call(mismatch)}: {mismatch.meaning}"


def failing_call(mismatch: Mismatch) -> str:
    if mismatch.node_run:
        events = (
            entry
            for entry in reversed(mismatch.timeline)
            if entry.thread not in (SPEC, THE_NETWORK)
        )
        return next((entry.thread for entry in events), INIT)
    if (concurrent := mismatch.concurrent) and mismatch.kind == "race":
        threads = ([concurrent.calls[call].text(40) for call in own] for own in concurrent.threads)
        return " || ".join("; ".join(calls) for calls in threads)
    failing = (
        mismatch.trace[-1]
        if mismatch.trace and mismatch.trace[-1].action == mismatch.action
        else None
    )
    return failing.text(80) if failing else call_text(mismatch.action, mismatch.args, 80)


def repeat_command(result: SuiteResult, mismatch: Mismatch) -> str:
    """Quoted for this platform's shell. Empty if the run did not come from the command line."""
    words = [
        "tlaconform",
        *result.command,
        *(["--only", mismatch.selector] if mismatch.selector else []),
    ]
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return quote(words) if result.command else ""
