"""Binds queue.Queue to Queue.tla."""

import queue
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar


@dataclass
class State:
    """The spec's variables."""

    items: list[str]
    unfinished: int
    got: str | None


class QueueDriver:
    rejects: ClassVar = {"Put": (queue.Full,), "Get": (queue.Empty,), "TaskDone": (ValueError,)}

    def __init__(self, constants: Mapping[str, int]) -> None:
        self.queue: queue.Queue[str] = queue.Queue(maxsize=constants["MaxSize"])
        self.got: str | None = None

    def put(self, item: str) -> None:
        self.queue.put_nowait(item)

    def get(self) -> None:
        self.got = self.queue.get_nowait()

    def task_done(self) -> None:
        self.queue.task_done()

    def state(self) -> State:
        return State(list(self.queue.queue), self.queue.unfinished_tasks, self.got)
