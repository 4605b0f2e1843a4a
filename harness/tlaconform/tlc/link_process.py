"""The JVM behind a link. It carries questions and answers, for one spec after another."""

from __future__ import annotations

import math
import os
import time
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from tlaconform.errors import TlaconformError, ToolError
from tlaconform.tlc.jvm import CLASSES, START, Jvm, NoJavaError, Program, silent_exit
from tlaconform.tlc.messages import Failure, read_failure
from tlaconform.tlc.output import Output
from tlaconform.tlc.process import Child, TimedOut

_SECONDS_TO_REST = 1.0
"""A JVM that takes longer to stop is still at work on a question, and is ended."""


class LinkFailure(Exception):
    """TLC could not answer. It can be asked again only if the spec was at fault."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class UnfitJarError(ToolError):
    """The link cannot run on this TLC jar."""


class LinkProcess:
    """Runs until `end`. TLC may keep us waiting for `timeout` seconds in all, for each spec."""

    failure: Failure | None
    """Why the JVM answers no more."""

    def __init__(self, program: Program, timeout: float) -> None:
        self._marker = f"tlaconform-{os.urandom(6).hex()}:"
        self._timeout = timeout
        self._has_parsed = False
        program = replace(
            program,
            arguments=[START, "link", self._marker],
            class_path=[CLASSES, *program.class_path],
            is_interactive=True,
        )
        with ExitStack() as stack:
            try:
                self._jvm = Jvm(stack, program, self._greet)
            except NoJavaError as error:
                raise UnfitJarError(error.message, detail=error.detail, fix=error.fix) from None
            self._stack = stack.pop_all()

    def send(self, question: str) -> None:
        self._unanswered += 1
        self._child.send(question)

    def next_answer(self) -> str:
        if self.failure is None and not self._answers:
            self.failure = self._wait_for_answer()
        if self.failure:
            raise LinkFailure(self.failure)
        self._unanswered -= 1
        return self._answers.popleft().removeprefix(self._marker)

    def rest(self) -> bool:
        """Have the JVM drop its spec and wait for another. If it cannot, it is of no more use."""
        self._has_parsed |= bool(self.output.parser_lines)
        if self.failure or self._jvm.lists_classes:
            return False
        self.waited, self._timeout, self.deadline = 0.0, _SECONDS_TO_REST, math.inf
        try:
            while self._unanswered:  # a search that broke off has asked ahead
                self.next_answer()
            self._jvm.unstage()
        except (LinkFailure, TlaconformError):
            return False
        return self._child.pause("rest", _SECONDS_TO_REST)

    def wake(self, files: Mapping[str, str], timeout: float, *, is_variant: bool) -> bool:
        """Get ready for the spec in these files. False if the JVM has ended meanwhile.

        A variant of the last spec keeps TLC's classes, which Java has compiled by now.
        """
        if not self._jvm.workspace.folder.is_dir():
            return False
        self._timeout = timeout
        self._jvm.stage(files)
        self._child.resume()
        self._begin_spec()
        self._unanswered = 1  # that of `rest`
        self.send("wake variant" if is_variant else "wake")
        try:
            while self._unanswered:
                self.next_answer()
        except LinkFailure:
            return False
        return True

    def end(self) -> None:
        with self._stack:
            if self.failure is None and (self._has_parsed or self.output.parser_lines):
                self._jvm.finish()

    def disown(self) -> None:
        """In a fork of this Python, let go of the JVM, which stays the parent's."""
        self._child.disown()
        self._jvm.workspace.disown()

    def _begin_spec(self) -> None:
        self.output = Output(self._marker, stops_at_error=False)
        self.failure = None
        self.waited = 0.0
        self.deadline = math.inf
        """The time of the monotonic clock after which no answer is waited for."""
        self._answers: deque[str] = deque()

    def _greet(self, child: Child) -> None:
        """A link sends an empty answer as soon as it runs."""
        self._child, self._unanswered = child, 1
        self._begin_spec()
        failure = self._wait_for_answer()
        if failure and failure.kind == "timeout":
            raise LinkFailure(failure)
        if failure:
            raise silent_exit(self.output.other_lines, child)
        self.next_answer()

    def _wait_for_answer(self) -> Failure | None:
        """Read on until there is an answer; or else say why none will come."""
        start = time.monotonic()
        try:
            for chunk in self._child.output(
                min(self._timeout - self.waited, self.deadline - start)
            ):
                self._answers += self.output.feed(chunk)
                if self._answers:
                    return None
        except TimedOut:
            self._child.end()
            return Failure("timeout", f"TLC did not finish in {self._timeout:g} s")
        finally:
            self.waited += time.monotonic() - start
        self.output.close()
        return read_failure(self.output, self._child.process.returncode)
