"""A few words about a run of TLC, such as how it failed, kept in the cache of its results."""

from __future__ import annotations

from tlaconform.explore.cache import Entry
from tlaconform.explore.model import Model
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.origin import Origin

FORMAT = 1


class Note:
    """About a model as it is now, and a topic. It is stored as an empty result's notices."""

    def __init__(self, model: Model, *topic: object) -> None:
        settings = model.settings
        inputs = [
            FORMAT,
            model.texts,
            model.config.source.text,
            settings.spec.stem,
            settings.sampling,
            settings.actions,
            topic,
        ]
        self._entry = Entry(model, "note", inputs)

    def read(self) -> tuple[str, ...]:
        stored = self._entry.load(Evaluation)
        return stored.origin.notices if stored else ()

    def write(self, *words: str) -> None:
        self._entry.store(Evaluation(Origin("", "", notices=words)))
