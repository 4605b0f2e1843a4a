"""Which definition in a call's chain gives the method that the code is called by."""

from __future__ import annotations

from collections.abc import Collection

from tlaconform.traces.graph import Call, Frame, Graph


class Chains:
    """The innermost definition with a method takes a call, be it above the action or inside it.

    A method usually stands for every step under its definition. But where the driver also has
    methods for the named branches, it stands only for the one branch that has no name.
    """

    def __init__(self, graph: Graph, taken: Collection[int], methods: Collection[str]) -> None:
        """`taken` has the calls that some edge makes, and `methods` the names that have one."""
        self._methods = methods
        steps = [call for call in graph.calls if not call.optional]
        self._entries = {
            _names(call)[:end]
            for call in graph.calls
            for end in range(len(call.frames) - call.below, len(call.frames))
        }
        """The chains of the calls that offer an action as a whole."""
        steps = [call for call in steps if _names(call) not in self._entries]
        bound = [(call, self._innermost(call.frames)) for call in steps]
        self.outer = {frame.name for call, frame in bound if frame and frame != call.frames[-1]}
        """The names whose methods may take any step under their definitions."""
        ends = {graph.calls[each].frames[-1].name for each in taken}
        passed = {
            name for call, frame in bound if frame for name in _names(call) if name != frame.name
        }
        self._for_one_branch = (ends & passed) - self.outer
        self.bound_frames = [*map(self._bound_frame, graph.calls)]
        """By call, the frame of its move. None if it needs a method and has none."""
        idle = {n: call for n, call in enumerate(graph.calls) if call.optional}
        self.outer |= {
            frame.name
            for number, call in idle.items()
            if (frame := self.bound_frames[number]) and frame != call.frames[-1]
        }
        everywhere = (
            set(steps[0].frames).intersection(*(c.frames for c in steps)) if steps else set()
        )
        self.without_method = frozenset(
            number
            for number, call in idle.items()
            if self.bound_frames[number] == call.frames[-1] and call.frames[-1].name not in methods
            if not _is_stutter_of_next(call, everywhere)
        )

    def _innermost(self, frames: Collection[Frame]) -> Frame | None:
        return next((each for each in reversed([*frames]) if each.name in self._methods), None)

    def _bound_frame(self, call: Call) -> Frame | None:
        last = call.frames[-1]
        if not call.optional:
            frame = self._innermost(call.frames)
            is_entry = _names(call) in self._entries
            return None if is_entry and frame and frame.name in self._for_one_branch else frame
        if last.name in self._methods:
            return last
        # A step that changes nothing needs no method, but is taken by one that stands for it.
        inside = call.frames[-1 - call.below :]
        whole = [each for each in inside if each.name not in self._for_one_branch]
        outer = [each for each in call.frames[1:] if each.name in self.outer]
        return self._innermost(whole) or self._innermost(outer) or last


def _names(call: Call) -> tuple[str, ...]:
    return tuple(frame.name for frame in call.frames)


def _is_stutter_of_next(call: Call, everywhere: Collection[Frame]) -> bool:
    """Whether `Next` itself lets nothing happen, so that there is no code to run for the step.

    A definition that every step goes through, and that has no arguments, is as good as `Next`.
    """
    if call.below:
        return False
    *above, last = call.frames
    if not above[1:] or above[-1].name.endswith("Next"):
        return not last.args or bool(above and last.args == above[-1].args)
    return above[-1] in everywhere and not (above[-1].args or last.args)
