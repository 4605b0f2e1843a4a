"""The moments at which a running thread may be preempted, and the record of what it touches next.

Those are an instruction, the use of a lock or a queue, and an effect on the outside. The last two
have even sites, since a run can stop at them without tracing any library.
"""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from tlaconform.scheduling.accesses import Access, Effect, Level
from tlaconform.scheduling.actor import Actor, Scope
from tlaconform.scheduling.choosers import Chooser
from tlaconform.scheduling.memory import Memory
from tlaconform.scheduling.places import Treatment, inside_of_library, origin_of, outward
from tlaconform.scheduling.switch_points import SwitchPoint


class Switching:
    """Asks the chooser at each such moment. `preempt` gives the turn away, and gets it back."""

    def __init__(self, preempt: Callable[[Actor, FrameType | None, str], None]) -> None:
        self._preempt = preempt
        self.chooser, self._memory = Chooser(), Memory([])
        self.is_preemptive = False
        self.has_rivals = False
        """It is preemptive, and has had more than one thread, so what they touch matters."""
        self.scope = Scope.ENDLESS_LOOPS
        self.has_seen_effects = False
        """The code has talked to a database or a server."""

    @contextmanager
    def preempting(self, chooser: Chooser) -> Iterator[None]:
        """In the block, the chooser decides, and may switch threads in the middle of their code."""
        self.chooser, self._memory = chooser, Memory(chooser.touches)
        self.is_preemptive = True
        try:
            yield
        finally:
            self.chooser, self._memory = Chooser(), Memory([])
            self.stop()

    def stop(self) -> None:
        self.is_preemptive = self.has_rivals = False
        self.scope = min(self.scope, Scope.LOOPS)

    def notice_threads(self, count: int) -> None:
        """Where there are effects, most schedules leave out the libraries, which is far quicker."""
        if count > 1 and not self.has_rivals:
            self.has_rivals, self.scope = self.is_preemptive, Scope.LOOPS
            if self.is_preemptive:
                self.chooser.sees_libraries |= not self.has_seen_effects
                self.chooser.has_left_out_libraries = not self.chooser.sees_libraries
                self.scope = Scope.LIBRARIES if self.chooser.sees_libraries else Scope.USERS_CODE

    def switch_point(self, actor: Actor, frame: FrameType, point: SwitchPoint) -> None:
        """The actor is about to run an instruction that may use what threads share."""
        site, level, describe, where, how = point
        chooser, number = self.chooser, 0
        if frame is not actor.tracing.driver_frame:
            is_wanted, number = chooser.is_wanted_at(site), chooser.point
            if is_wanted:
                self._preempt(actor, frame, inside_of_library(frame))
        if chooser.is_observing:
            memory = self._memory
            memory.step = actor.number, number, site, level
            describe(memory, frame, where, how)

    def before_use(self, actor: Actor) -> None:
        """The actor is about to use a lock, a queue or the like. `note_use` says how it did."""
        if self.has_rivals and not actor.tracing.atomic:
            frames = outward(sys._getframe(1))
            frame = next((e for e in frames if origin_of(e).treatment is Treatment.TRACED), None)
            origin = origin_of(frame or sys._getframe())
            site = 2 * (origin.site + (frame.f_lasti if frame else 0))
            is_wanted = self.chooser.is_wanted_at(site)
            actor.step = actor.number, self.chooser.point, site, origin.level
            if is_wanted:
                self._preempt(actor, frame, inside_of_library(frame))

    def note_use(self, actor: Actor, thing: object, access: Access) -> None:
        if self.has_rivals and self.chooser.is_observing and not actor.tracing.atomic:
            step = actor.number, *actor.step[1:]
            self.chooser.touches.append((self._memory.number_of(thing), access, step))

    def before_effect(self, actor: Actor, frame: FrameType | None, effect: Effect) -> None:
        """Its site is the user's line and the statement's first word, so that it repeats."""
        if effect.access is not None and not actor.tracing.atomic:
            verb = zlib.crc32(ascii(effect.text.split()[:1]).encode())
            site = 2 * (verb + (origin_of(frame).site + (frame.f_lineno or 0) if frame else 0))
            is_wanted = self.chooser.is_wanted_at(site)
            step = actor.number, self.chooser.point, site, Level.OUTSIDE
            if is_wanted:
                self._preempt(actor, frame, f"before {effect.text.split()[0]}")
            self.chooser.touches.append((effect.location, effect.access, step))

    def let_finalizers_run(self, actor: Actor) -> None:
        """The record of touches keeps some objects alive, which the code may expect to be gone."""
        if self.has_rivals:
            actor.tracing.atomic += 1
            self._memory.let_go()
            actor.tracing.atomic -= 1
