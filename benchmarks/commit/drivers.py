"""Cheap drivers for Commit.tla and Ring.tla, so that the benchmark measures the harness."""

from typing import Any, ClassVar, NamedTuple, Self


class Yes(NamedTuple):
    kind: str
    from_: object


class Order(NamedTuple):
    kind: str


class PathDriver:
    """Copies its state into ordinary dicts, sets and named tuples, as users' drivers do."""

    def __init__(self, state: dict[str, Any]) -> None:
        self.phase = dict(state["phase"])
        self.decision = state["decision"]
        self.votes = set(state["votes"])
        self.sent = {
            Yes("yes", each["from"]) if each["kind"] == "yes" else Order(each["kind"])
            for each in state["sent"]
        }

    def vote_yes(self, p: object) -> None:
        self.phase[p] = "ready"
        self.sent.add(Yes("yes", p))

    def give_up(self, p: object) -> None:
        self.phase[p] = "aborted"

    def count_vote(self, p: object) -> None:
        self.votes.add(p)

    def decide_commit(self) -> None:
        self.decision = "commit"
        self.sent.add(Order("commit"))

    def decide_abort(self) -> None:
        self.decision = "abort"
        self.sent.add(Order("abort"))

    def learn_commit(self, p: object) -> None:
        self.phase[p] = "committed"

    def learn_abort(self, p: object) -> None:
        self.phase[p] = "aborted"

    def state(self) -> dict[str, object]:
        return {
            "phase": self.phase,
            "decision": self.decision,
            "votes": self.votes,
            "sent": self.sent,
        }


class RestoringDriver(PathDriver):
    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        return cls(state)


class ReturningDriver(RestoringDriver):
    """Each of its methods returns a number, a string, a set or a record."""

    returns: ClassVar = {
        "VoteYes": "Yes(p)",
        "GiveUp": "phase'[p]",
        "CountVote": "votes'",
        "DecideCommit": "Cardinality(votes)",
        "DecideAbort": "Cardinality(votes)",
        "LearnCommit": "phase[p]",
        "LearnAbort": "phase[p]",
    }

    def vote_yes(self, p: object) -> Yes:
        self.phase[p] = "ready"
        self.sent.add(vote := Yes("yes", p))
        return vote

    def give_up(self, p: object) -> str:
        self.phase[p] = "aborted"
        return "aborted"

    def count_vote(self, p: object) -> set[object]:
        self.votes.add(p)
        return self.votes

    def decide_commit(self) -> int:
        super().decide_commit()
        return len(self.votes)

    def decide_abort(self) -> int:
        super().decide_abort()
        return len(self.votes)

    def learn_commit(self, p: object) -> str:
        earlier, self.phase[p] = self.phase[p], "committed"
        return earlier

    def learn_abort(self, p: object) -> str:
        earlier, self.phase[p] = self.phase[p], "aborted"
        return earlier


class CopyDriver(RestoringDriver):
    def __init__(self, state: dict[str, Any]) -> None:
        super().__init__(state)
        self.copy = state["copy"]

    def state(self) -> dict[str, object]:
        return super().state() | {"copy": self.copy}


class RingDriver:
    def __init__(self) -> None:
        self.x = 0

    def move(self, by: int) -> None:
        self.x = (self.x + by) % 1000

    def state(self) -> dict[str, object]:
        return {"x": self.x}
