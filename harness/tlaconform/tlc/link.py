"""The link: a running TLC that answers questions about one spec.

Our classes in `link_classes/` load the spec with the public TLC jar. A question is a line with a
word and numbers, and its answer is a line of JSON:

| Question | Answer |
|---|---|
| `load MODULE SEED VARIABLE...` | Nothing, once the spec is parsed and its assumptions hold |
| `initial LIMIT` | The initial states |
| `steps FOCUS STATE ALL LABEL...` | `Steps` of a state: of all its calls, or of those labels |
| `follow (STATE FOCUS GUESS)...` | `Steps` of several states, or along a path |
| `witnesses VALUES` | Nothing. They stand for each set that cannot be listed; see `focus.py`. |
| `reads NAME VARIABLES` | Nothing. The invariant is checked only where one has changed. |
| `forget VARIABLES STATE...` | Nothing. All is numbered afresh, these states first. |
| `search LIMIT` | `Steps` of the next few states of a breadth-first search |
| `evaluate NAME STATE STATE ARGUMENTS...` | The value of a definition for each list of arguments |
| `observe NAME ...` | The same in an instrumented spec, with what its coverage points saw |
| `body NAME ARGUMENTS` | A description of the body of a definition, which is a *part* |
| `operands PART VALUES`, `opened PART` | The same of the parts inside a part; see `why/parts.py` |
| `value PART STATE STATE` | The value of a part. Each state is some variables and their values. |
| `rest`, then `wake` or `wake variant` | Nothing. `load` may then come again; see `link_pool.py`. |

Values and states go by numbers. Each answer brings those that are new, so each crosses only once.
"""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from tlaconform.tlc.focus import NO_FOCUS, Focus
from tlaconform.tlc.guesses import Guess
from tlaconform.tlc.jvm import CLASSES, Program
from tlaconform.tlc.link_pool import Kinship, borrowed_jvm
from tlaconform.tlc.link_process import LinkFailure, LinkProcess, UnfitJarError
from tlaconform.tlc.link_values import LinkValues
from tlaconform.tlc.messages import Failure, read_failure, read_warnings
from tlaconform.values.model import Value

__all__ = ["MODULE", "NO_LIMIT", "ONWARD", "Link", "LinkFailure", "Steps", "UnfitJarError"]

MODULE = "TlaconformLink"
"""The module whose operators talk to the link. Its text and its class are among the classes."""
NO_LIMIT = 2**31 - 1
ONWARD = -1
"""In `follow`, stands for the state that the guess before has led to."""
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


class Link:
    """Has a JVM to itself until `stack` is closed. `program` has the staged files and the jar.

    TLC may keep us waiting for `timeout` seconds in all, counted afresh after `renew_timeout`.
    """

    def __init__(
        self,
        stack: ExitStack,
        program: Program,
        values: LinkValues,
        *,
        timeout: float,
        kinship: Kinship | None = None,
    ) -> None:
        self.values = values
        self.new_states: list[int] = []
        """The values of each new state's variables, one after another. Its reader clears it."""
        self.admitted: list[int] = []
        """The states found so far that are within the constraints, and whose view was new."""
        self.unlisted: set[int] = set()
        """The quantifiers whose sets TLC has been unable to list."""
        self.witnessed: dict[int, set[int]] = {}
        """For each quantifier that has gone through the witnesses, the positions of its own."""
        self.missed: set[int] = set()
        """The quantifiers whose sets have had none of their pinned values. Its reader clears it."""
        module = f"{MODULE}.tla"
        files = {**program.files, module: (CLASSES / module).read_text(encoding="utf-8")}
        borrowing = borrowed_jvm(replace(program, files=files), timeout, kinship)
        self._borrowed: LinkProcess | None = stack.enter_context(borrowing)
        self._output = self._borrowed.output
        stack.callback(self._give_back)

    @property
    def warnings(self) -> list[str]:
        return read_warnings(self._output)

    def renew_timeout(self) -> None:
        self._process.waited = 0.0

    @property
    def is_alive(self) -> bool:
        return self._process.failure is None

    def end_by(self, deadline: float, *, alone: bool = False) -> None:
        """Let a question time out at this time of the monotonic clock, or `alone` only then."""
        self._process.deadline = deadline
        if alone:
            self._process.waited = -math.inf

    def load(self, root: str, variables: Sequence[str], seed: int = 0) -> None:
        """Of the `variables`, the first is the wrapper's own."""
        self._ask(" ".join(["load", root, str(seed % 2**63), *variables]))

    def initial_states(self, limit: int = NO_LIMIT) -> list[int]:
        return list(self._ask("initial", [limit]))

    def set_witnesses(self, values: Sequence[Value]) -> None:
        self.witnessed.clear()
        self._ask("witnesses", self.values.spell_each(values))

    def set_reads(self, invariant: str, variables: Sequence[int]) -> None:
        self._ask(f"reads {invariant}", [len(variables), *variables])

    def steps(
        self, state: int, labels: Iterable[int] | None = None, focus: Focus = NO_FOCUS
    ) -> Steps:
        """The steps from a state. With `labels`, TLC tries only the offers that have one."""
        return Steps(*self._ask("steps", [*focus, state, int(labels is None), *(labels or ())]))

    def follow(
        self, asked: Iterable[tuple[int, Focus, Guess]]
    ) -> list[tuple[int, Steps, list[int]]]:
        """The steps that fit each guess from its state, or from where the one before has led.

        Each comes with the position of its guess, and the labels of the offers that TLC has tried.
        A path ends where no state fits, and the answer before a step on which TLC fails.
        """
        words: list[int] = []
        for state, focus, guess in asked:
            words.append(state)
            words += focus
            words += guess.words()
        answer = self._ask("follow", words)
        steps = _steps_of([row for _, row, _ in answer])
        return [(at, own, tried) for own, (at, _, tried) in zip(steps, answer, strict=True)]

    def forget(self, kept: Iterable[int], ignored: Sequence[int] = ()) -> None:
        """Drop all values and states, but for some states, which are numbered from 0.

        From now on, states that differ only in the variables at the `ignored` positions are one.
        """
        self.values.forget()
        self._ask("forget", [len(ignored), *ignored, *kept])

    def search(self, limit: int = NO_LIMIT) -> Iterator[list[Steps]]:
        """The steps of the first so many admitted states.

        TLC goes on while the caller works, so that time counts towards the time-out too.
        """
        start = time.monotonic() - self._process.waited
        for _ in range(_QUESTIONS_AHEAD):
            self._process.send(f"search {limit}")
        while rows := self._ask("search", [limit]):
            yield _steps_of(rows)
            self._process.waited = time.monotonic() - start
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

    @property
    def _process(self) -> LinkProcess:
        assert self._borrowed, "the JVM may have another spec by now"
        return self._borrowed

    def _give_back(self) -> None:
        self._borrowed = None

    def _ask(self, word: str, numbers: Iterable[int] = ()) -> Any:
        listed = json.dumps([*numbers], separators=(" ", ":"))[1:-1]  # far quicker than `str`
        self._process.send(f"{word} {listed}" if listed else word)
        return self._receive()

    def _receive(self) -> Any:
        answer = json.loads(self._process.next_answer())
        self.values.learn(answer["values"])
        self.new_states += answer.get("states", ())
        self.admitted += answer.get("admitted", ())
        if "unlisted" in answer:
            self.unlisted.update(answer["unlisted"])
            self.missed.update(answer["missed"])
        for quantifier, *positions in answer.get("witnessed", ()):
            self.witnessed.setdefault(quantifier, set()).update(positions)
        if "unfit" in answer:
            self._process.failure = Failure("internal", answer["unfit"])
            fix = "use another jar: see `tlaconform install-tlc`"
            raise UnfitJarError("this TLC jar lacks what we use", detail=answer["unfit"], fix=fix)
        if "failure" in answer:
            failure = read_failure(self._output, 0)
            self._output.forget_errors()
            assert failure is not None
            raise LinkFailure(replace(failure, states=answer["failure"]))
        return answer.get("answer")
