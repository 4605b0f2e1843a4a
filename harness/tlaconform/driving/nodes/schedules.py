"""The schedule of a run of nodes, and the word with which `--only` repeats it.

By default a node goes on until it waits, and then the one that has waited longest for its turn.
A schedule is the few *decisions* by which a run leaves that course.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal, NamedTuple

from tlaconform.drivers.nodes import NETWORK_FAULTS
from tlaconform.driving.part import SCHEDULE
from tlaconform.errors import TlaconformError
from tlaconform.worlds.network import Mishap

Kind = Literal["switch", "thread", "stall", "crash", "late crash", "partition"] | Mishap
_LETTERS: dict[Kind, str] = {
    "switch": "w",
    "thread": "t",
    "stall": "s",
    "crash": "c",
    "late crash": "l",
    "partition": "n",
    "loss": "o",
    "duplicate": "u",
    "delay": "d",
    "split": "p",
    "together": "g",
    "reset": "r",
}
_DECISION = r"(\d{1,4})-(\d{1,9})(?:f(\d{1,4}))?([a-z])(\d{1,12}(?:\.\d{1,9})?)?(?:x(\d{1,20}))?"
_LONG_TURNS = "/long"
_START = rf"(\w+)/(\w+)({_LONG_TURNS})?(?:/(\d{{1,6}}))?"
_FORM = re.compile(rf"{SCHEDULE}@{_START}:((?:{_DECISION}(?:,|$))*)")
USUAL_TURNS = 300
"""Most runs have no more."""


class Decision(NamedTuple):
    """What happens to a node in place of its next turn, or to a packet for it.

    | Kind | The node |
    |---|---|
    | `switch` | lets the others go first |
    | `thread` | takes the turn, with the option that has the position `amount` |
    | `stall` | stands still for some `seconds`, or until `amount` changes have followed a wait |
    | `crash` | is killed as soon as its last turn has ended, and stays down for some `seconds` |
    | `late crash` | is killed only when it could go on |
    | `partition` | has just had a turn when the nodes with a bit in `amount` are cut off |

    Any other kind befalls a packet from the `sender`. It is delayed, or its duplicate is, by some
    `seconds`, or it is split after `amount` bytes. With an `amount`, a reset lets it through first.
    """

    node: int
    turn: int
    """How many turns the node has had, or how many packets the sender has sent to it."""
    kind: Kind
    seconds: float = 0.0
    amount: int = 0
    sender: int | None = None

    @property
    def moment(self) -> tuple[int, int, int | None]:
        return self.node, self.turn, self.sender

    @property
    def is_crash(self) -> bool:
        return self.kind in ("crash", "late crash")

    def __str__(self) -> str:
        seconds = f"{self.seconds:.6f}".rstrip("0").rstrip(".") if self.seconds else ""
        amount = f"x{self.amount}" if self.amount else ""
        sender = "" if self.sender is None else f"f{self.sender}"
        return f"{self.node}-{self.turn}{sender}{_LETTERS[self.kind]}{seconds}{amount}"


class Counts(NamedTuple):
    """A simpler schedule has fewer."""

    crashes: int
    faults: int
    """Those of the network."""
    stalls: int
    switches: int


class Schedule(NamedTuple):
    state: str
    """The digest of the initial state."""
    seed: str
    """It decides all that the nodes draw at random."""
    decisions: tuple[Decision, ...] = ()
    has_long_turns: bool = False
    turns: int = USUAL_TURNS
    """At least as many as the run had. Nodes that never end would repeat it for ever."""

    def __str__(self) -> str:
        start = f"{self.state}/{self.seed}{_LONG_TURNS * self.has_long_turns}"
        start += f"/{self.turns}" * (self.turns > USUAL_TURNS)
        return f"{SCHEDULE}@{start}:{','.join(map(str, self.decisions))}"

    @property
    def turns_of_a_repetition(self) -> int:
        """An edit of the code may have put the failure off."""
        return 2 * self.turns

    @property
    def without_decisions(self) -> Schedule:
        return self._replace(decisions=())

    @property
    def faults(self) -> tuple[str, ...]:
        """Those of the network."""
        return tuple(each.kind for each in self.decisions if each.kind in NETWORK_FAULTS)

    @property
    def counts(self) -> Counts:
        kinds = Counter(decision.kind for decision in self.decisions)
        crashes = kinds["crash"] + kinds["late crash"]
        switches = kinds["switch"] + kinds["thread"] + kinds["together"]
        return Counts(crashes, len(self.faults), kinds["stall"], switches)


def read_schedule(selector: str) -> Schedule:
    kinds = {letter: kind for kind, letter in _LETTERS.items()}
    parts = _FORM.fullmatch(selector)
    rows = re.findall(_DECISION, parts[5]) if parts else []
    if not parts or any(letter not in kinds for _, _, _, letter, _, _ in rows):
        raise TlaconformError(
            "--only names no run of these nodes", fix="give it what a mismatch prints, or nothing"
        )
    decisions = (
        Decision(
            int(node),
            int(turn),
            kinds[letter],
            float(seconds or 0),
            int(amount or 0),
            int(sender) if sender else None,
        )
        for node, turn, sender, letter, seconds, amount in rows
    )
    turns = max(USUAL_TURNS, int(parts[4] or 0))
    return Schedule(parts[1], parts[2], tuple(decisions), bool(parts[3]), turns)
