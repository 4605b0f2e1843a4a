"""The link: a running TLC that answers questions about one spec.

Our classes in `link_classes/` load the spec with the public TLC jar. A question is a line with a
word and numbers, and its answer is a line of JSON:

| Question | Answer |
|---|---|
| `load` | Nothing, once the spec is parsed and its assumptions hold |
| `initial LIMIT` | The initial states |
| `steps STATE ALL LABEL...` | `Steps` of a state: of all its calls, or of those with these labels |
| `follow STATE GUESS...` | `Steps` along a path, each with the labels that were tried |
| `forget STATE...` | Nothing. Values and states are numbered afresh, these states first. |
| `search LIMIT` | `Steps` of the next few states of a breadth-first search |
| `evaluate NAME STATE STATE ARGUMENTS...` | The value of a definition for each list of arguments |
| `observe NAME ...` | The same in an instrumented spec, with what its coverage points saw |
| `body NAME ARGUMENTS` | A description of the body of a definition, which is a *part* |
| `operands PART VALUES`, `opened PART` | The same of the parts inside a part; see `why/parts.py` |
| `value PART STATE STATE` | The value of a part. Each state is some variables and their values. |
| `restart` | Nothing, once all is forgotten and `load` may come again; or else the JVM ends |

Values and states go by numbers. Each answer brings those that are new, so each crosses only once.
"""

from __future__ import annotations

import json
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from tlaconform.errors import ToolError
from tlaconform.tlc.guesses import Guess
from tlaconform.tlc.jvm import CLASSES, START, Jvm, NoJavaError, Program, silent_exit
from tlaconform.tlc.link_values import LinkValues
from tlaconform.tlc.messages import Failure, read_failure, read_warnings
from tlaconform.tlc.output import Output
from tlaconform.tlc.process import Child, TimedOut
from tlaconform.values.model import Value

MODULE = "TlaconformLink"
"""The module whose operators talk to the link. Its text and its class are among the classes."""
NO_LIMIT = 2**31 - 1
_QUESTIONS_AHEAD = 8
"""How far a search may get ahead of whoever takes its answers."""


class Steps(NamedTuple):
    """What TLC finds from one state. A label is the number of the value that names a call."""

    state: int
    labels: list[int]
    targets: list[int]
    """For each of the labels, the state that its step ends in."""
    offers: list[int]
    """The labels of the calls that `Next` offers, if the wrapper reports them."""


def _steps_of(rows: list[list[Any]]) -> list[Steps]:
    for previous, row in pairwise(rows):
        if row[-1] is None:  # it has the same offers
            row[-1] = previous[-1]
    return [*map(Steps._make, rows)]


class LinkFailure(Exception):
    """TLC could not answer. It can be asked again only if the spec was at fault."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class UnfitJarError(ToolError):
    """The link cannot run on this TLC jar."""


class Link:
    """A JVM that runs until `stack` is closed. `program` has the staged files and the jar.

    Of the `variables`, the first is the wrapper's own. TLC may keep us waiting for `timeout`
    seconds in all, counted afresh after `renew_timeout`.
    """

    def __init__(
        self,
        stack: ExitStack,
        program: Program,
        values: LinkValues,
        *,
        root: str,
        variables: Sequence[str],
        seed: int,
        timeout: float,
    ) -> None:
        self.values = values
        self.new_states: list[int] = []
        """The values of each new state's variables, one after another. Its reader clears it."""
        self.admitted: list[int] = []
        """The states found so far that are within the constraints, and whose view was new."""
        self._timeout, self._waited = timeout, 0.0
        self._marker = f"tlaconform-{os.urandom(6).hex()}:"
        self._answers: deque[str] = deque()
        self._unanswered = 0
        self._was_restarted = False
        self._end: Failure | None = None
        """Why the JVM answers no more."""
        module = f"{MODULE}.tla"
        program = replace(
            program,
            files={**program.files, module: (CLASSES / module).read_text(encoding="utf-8")},
            arguments=[START, "link", self._marker, root, str(seed % 2**63), *variables],
            class_path=[CLASSES, *program.class_path],
            is_interactive=True,
        )
        try:
            self._jvm = Jvm(stack, program, self._greet)
        except NoJavaError as error:
            raise UnfitJarError(error.message, detail=error.detail, fix=error.fix) from None
        stack.callback(self._close)

    @property
    def warnings(self) -> list[str]:
        return read_warnings(self._output)

    def renew_timeout(self) -> None:
        self._waited = 0.0

    def restart(self, files: Mapping[str, str], values: LinkValues) -> bool:
        """Be a new link with these files. If the JVM cannot, it is of no more use."""
        self.renew_timeout()
        try:
            self._send("restart")
            while self._unanswered:  # a search that broke off has asked ahead
                self._next_line()
        except LinkFailure:
            return False
        self._jvm.stage(files)
        self.values, self.new_states, self.admitted = values, [], []
        self._output = Output(self._marker, stops_at_error=False)
        self._was_restarted = True
        return True

    def load(self) -> None:
        self._ask("load")

    def initial_states(self, limit: int = NO_LIMIT) -> list[int]:
        return list(self._ask("initial", [limit]))

    def steps(self, state: int, labels: Iterable[int] | None = None) -> Steps:
        """The steps from a state. With `labels`, TLC tries only the offers that have one."""
        return Steps(*self._ask("steps", [state, int(labels is None), *(labels or ())]))

    def follow(self, state: int, path: Iterable[Guess]) -> list[tuple[Steps, list[int]]]:
        """The steps that fit each guess in turn, with the labels of the offers that TLC has tried.

        The path ends where no state fits, and before a step on which TLC fails.
        """
        answer = self._ask("follow", [state, *(word for guess in path for word in guess.words())])
        steps = _steps_of([row for row, _ in answer])
        return [*zip(steps, (tried for _, tried in answer), strict=True)]

    def forget(self, kept: Iterable[int]) -> None:
        """Drop all values and states, but for some states, which are numbered from 0."""
        self.values.forget()
        self._ask("forget", kept)

    def search(self, limit: int = NO_LIMIT) -> Iterator[list[Steps]]:
        """The steps of the first so many admitted states.

        TLC goes on while the caller works, so that time counts towards the time-out too.
        """
        start = time.monotonic() - self._waited
        for _ in range(_QUESTIONS_AHEAD):
            self._send(f"search {limit}")
        while rows := self._ask("search", [limit]):
            yield _steps_of(rows)
            self._waited = time.monotonic() - start
        for _ in range(_QUESTIONS_AHEAD):
            self._receive()

    def evaluate(
        self,
        name: str,
        cases: Iterable[Sequence[Value]],
        before: Sequence[Value] = (),
        after: Sequence[Value] = (),
        *,
        must_succeed: bool = False,
    ) -> list[Value | None]:
        """A definition's value for each list of arguments, with the variables' given values.

        Where it has none, the result is None, or with `must_succeed` there is a `LinkFailure`.
        """
        words = self.values.encode_lists([before, after, *cases])
        numbers = self._ask(f"evaluate{'!' * must_succeed} {name}", words)
        return [None if number < 0 else self.values[number] for number in numbers]

    def observe(
        self,
        name: str,
        cases: Sequence[tuple[int, Sequence[Value], Sequence[Value]]],
        *,
        operands: bool,
        most_steps: int,
    ) -> list[Any]:
        """What `Points.java` notes for each case: a forced point, a state and arguments."""
        lists = self.values.encode_lists(part for _, *both in cases for part in both)
        forced = (point for point, _, _ in cases)
        words = [int(operands), most_steps, len(cases), *forced, *lists]
        return list(self._ask(f"observe {name}", words))

    def ask_about_part(
        self, word: str, numbers: list[int], lists: Iterable[Sequence[Value]]
    ) -> Any:
        return self._ask(word, [*numbers, *self.values.encode_lists(lists)])

    def _ask(self, word: str, numbers: Iterable[int] = ()) -> Any:
        self._send(" ".join([word, *map(str, numbers)]))
        return self._receive()

    def _send(self, question: str) -> None:
        self._unanswered += 1
        self._child.send(question)

    def _receive(self) -> Any:
        answer = json.loads(self._next_line())
        self.values.learn(answer["values"])
        self.new_states += answer.get("states", ())
        self.admitted += answer.get("admitted", ())
        if "unfit" in answer:
            self._end = Failure("internal", answer["unfit"])
            fix = "use another jar: see `tlaconform install-tlc`"
            raise UnfitJarError("this TLC jar lacks what we use", detail=answer["unfit"], fix=fix)
        if "failure" in answer:
            failure = read_failure(self._output, 0)
            self._output.forget_errors()
            assert failure is not None
            raise LinkFailure(replace(failure, states=answer["failure"]))
        return answer.get("answer")

    def _next_line(self) -> str:
        if self._end is None and not self._answers:
            self._end = self._wait_for_answer()
        if self._end:
            raise LinkFailure(self._end)
        self._unanswered -= 1
        return self._answers.popleft().removeprefix(self._marker)

    def _wait_for_answer(self) -> Failure | None:
        """Read on until there is an answer; or else say why none will come."""
        start = time.monotonic()
        try:
            for chunk in self._child.output(self._timeout - self._waited):
                self._answers += self._output.feed(chunk)
                if self._answers:
                    return None
        except TimedOut:
            self._child.end()
            return Failure("timeout", f"TLC did not finish in {self._timeout:g} s")
        finally:
            self._waited += time.monotonic() - start
        self._output.close()
        return read_failure(self._output, self._child.process.returncode)

    def _greet(self, child: Child) -> None:
        """Our class sends an empty answer as soon as it runs."""
        self._child, self._output = child, Output(self._marker, stops_at_error=False)
        self._unanswered = 1
        failure = self._wait_for_answer()
        if failure and failure.kind == "timeout":
            raise LinkFailure(failure)
        if failure:
            raise silent_exit(self._output.other_lines, child)
        self._receive()

    def _close(self) -> None:
        """A JVM that has served several specs would gain little from a quicker start."""
        if self._end is None and self._output.parser_lines and not self._was_restarted:
            self._jvm.finish()
