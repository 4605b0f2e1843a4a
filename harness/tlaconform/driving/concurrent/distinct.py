"""Telling a new failure of concurrent calls from another sign of one that is reported already."""

from __future__ import annotations

from collections import Counter

from tlaconform.driving.concurrent.trials import Trial


class KnownFailures:
    """A failure is known if it has the calls of a known one, or if it switches where one did.

    With just the same calls or switches, another kind still makes it new.
    """

    def __init__(self) -> None:
        self._methods: list[tuple[object, Counter[str]]] = []
        self._switches: set[object] = set()

    def has_the_calls_of(self, trial: Trial) -> bool:
        """Whether it has the calls of a known failure, which need not be shrunk again."""
        methods = _methods_of(trial)
        return any(
            known < methods or (known, kind) == (methods, trial.kind)
            for kind, known in self._methods
        )

    def add(self, smallest: Trial) -> bool:
        """Take in a failure that is shrunk, and say whether it is new."""
        timeline = smallest.history.timeline
        places = [entry.place for entry in timeline if entry.what == "is preempted"]
        places = places or [entry.place for entry in timeline if entry.what == "waits"]
        routes = frozenset(place.route for place in places if place.route)
        is_new = not (self.has_the_calls_of(smallest) or (smallest.kind, routes) in self._switches)
        self._methods.append((smallest.kind, _methods_of(smallest)))
        if routes:
            self._switches.add((smallest.kind, routes))
        return is_new


def _methods_of(trial: Trial) -> Counter[str]:
    return Counter(move.method for moves in trial.scenario.threads for move in moves)
