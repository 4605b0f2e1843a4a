"""Binds the workers to Peterson.tla. The comments in lock.py stand in for a method per label."""

from collections.abc import Mapping

from python_impl.peterson.lock import Counter, PetersonLock, Worker


class PetersonDriver:
    def __init__(self, constants: Mapping[str, int]) -> None:
        self.rounds = constants["Rounds"]
        self.lock = PetersonLock()
        self.counter = Counter()
        self.workers = [Worker(number, self.lock, self.counter) for number in (0, 1)]

    def process(self, id: int) -> None:
        self.workers[id].run(self.rounds)

    def state(self) -> dict[str, object]:
        """Shows all variables but `pc`, which is the label at which each thread has paused."""
        return {
            "wants": dict(enumerate(self.lock.wants)),
            "turn": self.lock.turn,
            "counter": self.counter.value,
            "seen": {worker.number: worker.seen for worker in self.workers},
            "finished": {worker.number: worker.finished for worker in self.workers},
        }
