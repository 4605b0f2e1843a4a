"""The schedule of a run of nodes, and the word with which `--only` repeats it.

By default a node goes on until it waits, and then the one that has waited longest for its turn.
A schedule is the few *decisions* by which a run leaves that course.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal, NamedTuple

from tlaconform.driving.part import SCHEDULE
from tlaconform.errors import TlaconformError

Kind = Literal["switch", "thread", "stall", "crash", "late crash"]
_LETTERS: dict[Kind, str] = {
    "switch": "w",
    "thread": "t",
    "stall": "s",
    "crash": "c",
    "late crash": "l",
}
_DECISION = r"(\d{1,4})-(\d{1,9})([wtscl])(\d{1,12}(?:\.\d{1,9})?)?(?:x(\d{1,4}))?"
_FORM = re.compile(rf"{SCHEDULE}@(\w+)/(\w+):((?:{_DECISION}(?:,|$))*)")


class Decision(NamedTuple):
    """What happens to a node in place of its next turn.

    | Kind | The node |
    |---|---|
    | `switch` | lets the others go first |
    | `thread` | takes the turn, with the option that has the position `amount` |
    | `stall` | stands still for some `seconds`, or until `amount` changes have followed a wait |
    | `crash` | is killed as soon as its last turn has ended, and stays down for some `seconds` |
    | `late crash` | is killed only when it could go on |
    """

    node: int
    turn: int
    """How many turns the node has had."""
    kind: Kind
    seconds: float = 0.0
    amount: int = 0

    @property
    def is_crash(self) -> bool:
        return self.kind in ("crash", "late crash")

    def __str__(self) -> str:
        seconds = f"{self.seconds:.6f}".rstrip("0").rstrip(".") if self.seconds else ""
        amount = f"x{self.amount}" if self.amount else ""
        return f"{self.node}-{self.turn}{_LETTERS[self.kind]}{seconds}{amount}"


class Schedule(NamedTuple):
    state: str
    """The digest of the initial state."""
    seed: str
    """It decides all that the nodes draw at random."""
    decisions: tuple[Decision, ...] = ()

    def __str__(self) -> str:
        return f"{SCHEDULE}@{self.state}/{self.seed}:{','.join(map(str, self.decisions))}"

    @property
    def without_decisions(self) -> Schedule:
        return self._replace(decisions=())

    @property
    def counts(self) -> tuple[int, int, int]:
        """How many crashes, stalls and switches it has. A simpler schedule has fewer."""
        kinds = Counter(decision.kind for decision in self.decisions)
        crashes = kinds["crash"] + kinds["late crash"]
        return crashes, kinds["stall"], kinds["switch"] + kinds["thread"]


def read_schedule(selector: str) -> Schedule:
    if not (parts := _FORM.fullmatch(selector)):
        raise TlaconformError(
            "--only names no run of these nodes", fix="give it what a mismatch prints, or nothing"
        )
    kinds = {letter: kind for kind, letter in _LETTERS.items()}
    decisions = (
        Decision(int(node), int(turn), kinds[letter], float(seconds or 0), int(amount or 0))
        for node, turn, letter, seconds, amount in re.findall(_DECISION, parts[3])
    )
    return Schedule(parts[1], parts[2], tuple(decisions))
