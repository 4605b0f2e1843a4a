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

    def __contains__(self, trial: Trial) -> bool:
        methods = _methods_of(trial)
        return (trial.kind, _switches_of(trial)) in self._switches or any(
            known < methods or (known, kind) == (methods, trial.kind)
            for kind, known in self._methods
        )

    def add(self, smallest: Trial) -> None:
        """Take in a failure that is shrunk, new or not."""
        self._methods.append((smallest.kind, _methods_of(smallest)))
        if switches := _switches_of(smallest):
            self._switches.add((smallest.kind, switches))


def _switches_of(trial: Trial) -> frozenset[tuple[int, ...]]:
    """The user's lines at which a thread is preempted, or else at which one waits."""
    timeline = trial.history.timeline
    places = [entry.place for entry in timeline if entry.what == "is preempted"]
    places = places or [entry.place for entry in timeline if entry.what == "waits"]
    return frozenset(place.route for place in places if place.route)


def _methods_of(trial: Trial) -> Counter[str]:
    return Counter(move.method for moves in trial.scenario.threads for move in moves)
