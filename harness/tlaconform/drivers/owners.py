"""Which definition on the way to a step has the method that takes it.

An action's own method takes all its steps. Without one, a method for a definition inside the action
does, and else the nearest one above it. The answer depends on the spec's text and the driver alone,
so it holds however the graph grows.
"""

from __future__ import annotations

from collections.abc import Collection

from tlaconform.statespace.calls import Call, Frame
from tlaconform.statespace.graph import Graph


class Owners:
    """`methods` has the definitions for which the driver has a method."""

    def __init__(self, graph: Graph, methods: Collection[str]) -> None:
        self._methods = methods
        self.branches = {call.branch for call in graph.calls}.union(
            *(action.branches for action in graph.actions.values())
        )
        steps = [branch for branch in self.branches if not branch.optional]
        self._common = set.intersection(*({*call.names} for call in steps)) if steps else set()
        """The definitions that all steps go through."""
        self._outer: set[str] = set()
        """The definitions whose methods may take any step under them."""
        for branch in steps:
            if (frame := self.of(branch)) and branch.frames.index(frame) < branch.position:
                self._outer.add(frame.name)

    def of(self, call: Call) -> Frame | None:
        """The frame whose method takes a call. None if it needs a method and has none."""
        above, inside = call.frames[: call.position], call.frames[call.position :]
        if call.optional:  # it needs no method, but is taken by one that stands for other steps too
            above = tuple(frame for frame in above[1:] if frame.name in self._outer)
        frames = (frame for frame in (*inside, *above[::-1]) if frame.name in self._methods)
        return next(frames, call.frames[-1] if call.optional else None)

    def outer_frames(self, call: Call) -> list[Frame]:
        """The frames of the further methods that may result in a call."""
        own = self.of(call)
        return [frame for frame in call.frames if frame.name in self._outer and frame != own]

    def runs_no_code(self, call: Call) -> bool:
        """Whether a step changes nothing and has no method, though it is a branch of some action.

        Where `Next` itself lets nothing happen, there is no code that could have run. A definition
        that all steps go through, and that has no arguments, is as good as `Next`.
        """
        frame = self.of(call)
        if frame is None or frame.name in self._methods:
            return False
        *above, last = call.frames
        if call.below:
            return True
        if not above[1:] or above[-1].name.endswith("Next"):
            return bool(last.args) and not (above and last.args == above[-1].args)
        return above[-1].name not in self._common or bool(above[-1].args or last.args)
