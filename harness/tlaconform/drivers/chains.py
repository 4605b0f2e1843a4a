"""Which definition in a call's chain gives the method that the code is called by.

The innermost definition with a method takes a step, be it above the action or inside it. That
method usually stands for every step under its definition. There are two exceptions:

- An inner definition may have its method only because it is an action elsewhere. Then the method
  of the step's own action comes first.
- Where a driver has methods for all the named branches of a definition, the definition's own method
  stands only for its one branch without a name.

Where both apply, the driver does not tell which is meant. The second then holds, unless the user
has named the definition as an action.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from tlaconform.statespace.calls import Call, Frame
from tlaconform.statespace.graph import Graph


class Chains:
    """Applies these rules to the calls of one graph and the methods of one driver."""

    def __init__(self, graph: Graph, taken: Collection[int], methods: Collection[str]) -> None:
        """`taken` has the calls that some edge makes, and `methods` the names that have one."""
        self._actions, self._calls, self._methods = graph.actions, graph.calls, methods
        self._entries = {
            call.names[:end]
            for call in graph.calls
            for end in range(len(call.frames) - call.below, len(call.frames))
        }
        """The chains of the calls that offer an action as a whole."""
        innermost = [(call, self._innermost(call.frames)) for call in self._steps()]
        self._outer_of_steps = _above_the_end(innermost)
        self.outer = set(self._outer_of_steps)
        """The names whose methods may take any step under their definitions."""
        ends = {graph.calls[each].frames[-1].name for each in taken}
        passed = {n for call, frame in innermost if frame for n in call.names if n != frame.name}
        chosen = {name for name, each in graph.actions.items() if each.is_chosen}
        self._for_one_branch = (ends & passed) - self.outer - chosen

        bound = [(call, self.bound_frame(call)) for call in graph.calls]
        self.outer |= _above_the_end(e for e in bound if e[0].names not in self._entries)

    def without_method(self) -> frozenset[int]:
        """The calls on which no code runs."""
        steps = self._steps()
        common = set.intersection(*(set(call.frames) for call in steps)) if steps else set()
        return frozenset(
            number
            for number, call in enumerate(self._calls)
            if (frame := self.bound_frame(call)) and frame.name not in self._methods
            if not _is_stutter_of_next(call, common)
        )

    def bypassed(self, taken: Collection[int]) -> dict[str, dict[str, None]]:
        """For an action with a method, the inner definitions whose methods take steps of it."""
        found: dict[str, dict[str, None]] = {}
        for call in map(self._calls.__getitem__, sorted(taken)):
            action, frame = call.action.name, self.bound_frame(call)
            is_inner = frame and frame.name != action and frame.name in self._methods
            if frame and is_inner and action in self._methods:
                found.setdefault(action, {})[frame.name] = None
        return found

    def _steps(self) -> list[Call]:
        """The calls that neither stutter nor offer an action as a whole."""
        return [e for e in self._calls if not e.optional and e.names not in self._entries]

    def _innermost(self, frames: Sequence[Frame]) -> Frame | None:
        return next((each for each in reversed(frames) if each.name in self._methods), None)

    def bound_frame(self, call: Call) -> Frame | None:
        """The frame whose method takes a call. None if it needs a method and has none."""
        action, last = call.action, call.frames[-1]
        if action.name in self._methods and action.name not in self._for_one_branch:
            return self._innermost(self._own_frames(call))
        if not call.optional:
            frame = self._innermost(call.frames)
            is_entry = call.names in self._entries
            return None if is_entry and frame and frame.name in self._for_one_branch else frame
        # A step that changes nothing needs no method, but is taken by one that stands for it.
        inside = call.frames[len(call.frames) - call.below : -1]
        whole = [each for each in inside if each.name not in self._for_one_branch]
        outer = [each for each in call.frames[1:] if each.name in self._outer_of_steps]
        return self._innermost([*whole, last]) or self._innermost(outer) or last

    def _own_frames(self, call: Call) -> list[Frame]:
        """The action, and the frames inside it up to the first that is another action."""
        frames = [call.action]
        if not self._actions[call.action.name].is_chosen:
            for frame in call.frames[len(call.frames) - call.below :]:
                if frame.name != call.action.name and self._actions[frame.name].is_step:
                    break
                if not (call.optional and frame.name in self._for_one_branch):
                    frames.append(frame)
        return frames


def _above_the_end(bound: Iterable[tuple[Call, Frame | None]]) -> set[str]:
    return {frame.name for call, frame in bound if frame and frame != call.frames[-1]}


def _is_stutter_of_next(call: Call, common: Collection[Frame]) -> bool:
    """Whether `Next` itself lets nothing happen, so that there is no code to run for the step.

    A definition that is `common` to all steps, and that has no arguments, is as good as `Next`.
    """
    if call.below:
        return False
    *above, last = call.frames
    if not above[1:] or above[-1].name.endswith("Next"):
        return not last.args or bool(above and last.args == above[-1].args)
    return above[-1] in common and not (above[-1].args or last.args)
