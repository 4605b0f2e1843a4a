"""Runs a command of tlaconform in this process, and notes what its search of nodes does.

    python -m benchmarks.network.with_tlaconform FIGURES.json [uniform] check SUITE --jobs 0

The figures are those from the start of the first run to the end of the first that fails, if any.
With `uniform`, no run is a variation of an earlier one.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from tlaconform import cli
from tlaconform.drivers.observation import Observation
from tlaconform.driving.nodes.leads import Leads
from tlaconform.driving.nodes.runs import Trial
from tlaconform.driving.nodes.search import RunSearch
from tlaconform.worlds.events import Event, Start
from tlaconform.worlds.nodes import NodesWorld


class Meter:
    def __init__(self) -> None:
        self.figures = {"runs": 0, "events": 0, "transitions": 0, "seconds": 0.0}
        self._started: float | None = None
        self._has_failed = False

    def attach(self) -> None:
        perform, log = NodesWorld.perform, RunSearch._log

        def counting_events(world: NodesWorld, event: Event, states: Sequence[int]) -> Observation:
            self._started = self._started or time.perf_counter()
            if not (self._has_failed or isinstance(event, Start)):
                self.figures["events"] += 1
            return perform(world, event, states)

        def counting_runs(search: RunSearch, trial: Trial) -> None:
            if self._started and not self._has_failed:
                self.figures["runs"] += 1
                self.figures["seconds"] = time.perf_counter() - self._started
                self._has_failed = bool(trial.symptom)
            log(search, trial)
            self.figures["transitions"] = len(search._transitions)

        NodesWorld.perform = counting_events  # type: ignore[method-assign, assignment]
        RunSearch._log = counting_runs  # type: ignore[method-assign, assignment]


def main() -> int:
    figures, meter = Path(sys.argv.pop(1)), Meter()
    meter.attach()
    if "uniform" in sys.argv:
        sys.argv.remove("uniform")
        Leads.opening = lambda self: None  # type: ignore[method-assign]
    try:
        return cli.main()
    finally:
        figures.write_text(json.dumps(meter.figures))


if __name__ == "__main__":
    sys.exit(main())
