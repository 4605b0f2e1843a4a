"""Cheap drivers for Commit.tla, so that the benchmark measures the harness."""

from typing import Any, NamedTuple, Self


class Yes(NamedTuple):
    kind: str
    from_: object


class Order(NamedTuple):
    kind: str


class PathDriver:
    def __init__(self, state: dict[str, Any]) -> None:
        self.phase = dict(state["phase"])
        self.decision = state["decision"]
        self.votes = state["votes"]
        self.sent = state["sent"]

    def vote_yes(self, p: object) -> None:
        self.phase[p] = "ready"
        self.sent |= {Yes("yes", p)}

    def give_up(self, p: object) -> None:
        self.phase[p] = "aborted"

    def count_vote(self, p: object) -> None:
        self.votes |= {p}

    def decide_commit(self) -> None:
        self.decision = "commit"
        self.sent |= {Order("commit")}

    def decide_abort(self) -> None:
        self.decision = "abort"
        self.sent |= {Order("abort")}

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


class MutableDriver(RestoringDriver):
    """Keeps nothing as it was given, so every variable must be read through at every step."""

    def __init__(self, state: dict[str, Any]) -> None:
        self.phase = dict(state["phase"])
        self.decision = state["decision"]
        self.votes = set(state["votes"])
        self.sent = set(state["sent"])


class CopyDriver(RestoringDriver):
    def __init__(self, state: dict[str, Any]) -> None:
        super().__init__(state)
        self.copy = state["copy"]

    def state(self) -> dict[str, object]:
        return super().state() | {"copy": self.copy}
