"""Gives tlaconform the calls of a scenario and no schedule, and measures its search for the fault.

A measurement takes two fresh processes, which replay a trace that was recorded beforehand. One is
this module, which runs the driver in its own process so as to time the search. The other is the
plain command `tlaconform replay`, which also starts a worker, shrinks the failure and reports it.
"""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

from .catalogue import CASES
from .measuring import Found, Outcome, print_search, run_fresh_process, search_in_fresh_process
from .scenarios import CANCEL, SCENARIOS, Call, Scenario

_TLACONFORM = [sys.executable, "-m", "tlaconform"]

# As tlaconform prints them, since a selector names a state by a digest of that text.
_INITIAL_STATES = {
    "Account": "[balance |-> 0]",
    "Bank": "[balances |-> [a |-> 1, b |-> 1]]",
    "Buffer": "[items |-> <<>>]",
    "Cache": "[data |-> <<>>, order |-> <<>>]",
    "Counter": "[count |-> 0]",
    "Lazy": "[opened |-> 0]",
    "Lease": '[owner |-> "nobody"]',
    "Permits": "[held |-> 0]",
}


def record_trace(fault: str, folder: Path) -> Path:
    """Runs TLC on the fault's model, which must have the constants that `frontrun` is given."""
    case, trace = CASES[fault], folder / f"{fault}.json"
    config = case.config or case.spec.with_suffix(".cfg")
    for name, value in (SCENARIOS[fault].constants or {}).items():
        if not re.search(rf"\b{name} = {value}\b", config.read_text()):
            raise ValueError(f"the scenario {fault} has {name} = {value}, and {config} does not")
    words = ["trace", case.spec, "--config", config, "--impl", case.impl, "--output", trace]
    done = subprocess.run([*_TLACONFORM, *words], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"no trace was recorded for {fault}:\n{done.stdout}{done.stderr}")
    return trace


def measure(fault: str, trace: Path) -> Outcome:
    """One search for the fault, and one whole run of the command."""
    module = "benchmarks.races.with_tlaconform"
    outcome = search_in_fresh_process([sys.executable, "-m", module, fault, str(trace)])
    if not isinstance(outcome, Found):
        return outcome
    options = [f"--{name}={value}" for name, value in _options(fault).items()]
    if not (ended := run_fresh_process([*_TLACONFORM, "replay", str(trace), *options])):
        return "timed out"
    if ended.exit_code != 1:
        return f"exit code {ended.exit_code}"
    return outcome._replace(process_seconds=ended.seconds)


def _options(fault: str) -> dict[str, str | int]:
    threads = len(_threads(SCENARIOS[fault]))
    return {"impl": CASES[fault].impl, "concurrent": max(threads, 2), "only": _selector(fault)}


def _threads(scenario: Scenario) -> list[list[Call]]:
    """A cancellation is no call here. The driver's `cancels` leaves it to the scheduler."""
    workers = [[call for call in calls if call != CANCEL] for calls in scenario.workers]
    return [calls for calls in (*workers, scenario.witness) if calls]


def _selector(fault: str) -> str:
    """`schedule@STATE/BEFORE/THREAD/THREAD:`, with no choices after the colon."""
    scenario = SCENARIOS[fault]
    state = _digest(_INITIAL_STATES[CASES[fault].spec.stem], 8)
    parts = [".".join(map(_call_digest, calls)) for calls in (scenario.before, *_threads(scenario))]
    return f"schedule@{state}/{'/'.join(parts)}:"


def _call_digest(call: Call) -> str:
    """That of the call as the spec writes it, such as `Put("a")` or `Get`."""
    method, *arguments = call
    listed = f"({', '.join(map(json.dumps, arguments))})" if arguments else ""
    return _digest(method.capitalize() + listed, 6)


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:length]


def _noting_calls(owner: type, name: str, times: list[float]) -> object:
    """A patch under which each call of a method first adds the present time to `times`."""
    method = getattr(owner, name)

    def noting(*arguments: object, **keywords: object) -> object:
        times.append(perf_counter())
        return method(*arguments, **keywords)

    return patch.object(owner, name, noting)


def _search(fault: str, trace: str) -> None:
    """Times the search from its beginning to the first shrinking, which follows a failure."""
    import tlaconform
    from tlaconform.driving.concurrent.search import ScheduleSearch
    from tlaconform.driving.concurrent.shrinking import ScheduleShrinker

    begun: list[float] = []
    failed: list[float] = []
    with (
        _noting_calls(ScheduleSearch, "run", begun),
        _noting_calls(ScheduleShrinker, "shrink", failed),
    ):
        (suite,) = tlaconform.replay_traces(trace, jobs=0, **_options(fault))["suites"]
    mismatches = suite["mismatches"]
    if {mismatch["kind"] for mismatch in mismatches} == CASES[fault].kinds:
        print_search((mismatches[0]["concurrent"]["found_after"], failed[0] - begun[0]))
    elif mismatches:
        print_search("another mismatch")
    else:
        print(*suite["errors"], file=sys.stderr)
        print_search("not found" if suite["verdict"] == "agree" else "error")


if __name__ == "__main__":
    _search(*sys.argv[1:])
