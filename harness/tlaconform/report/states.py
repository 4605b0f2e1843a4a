"""States and steps in a line of text."""

from __future__ import annotations

from tlaconform.judging.mismatch import differing
from tlaconform.statespace.calls import Step, Valuation, call_text
from tlaconform.values.compare import for_reading
from tlaconform.values.show import show

_CHANGES_SHOWN = 4
_CHANGE_WIDTH = 80


def assignments(state: Valuation, limit: int | None = None) -> str:
    return ", ".join(f"{name} = {show(value, limit)}" for name, value in state.items())


def changes(before: Valuation, after: Valuation) -> str:
    """The first few places at which `after` differs, with their new values."""
    places = for_reading(differing(before, after))
    texts = [
        f"{place.path} is gone"
        if place.actual is None
        else f"{place.path} = {show(place.actual, _CHANGE_WIDTH)}"
        for place in places[:_CHANGES_SHOWN]
    ]
    if len(places) > _CHANGES_SHOWN:
        texts.append("...")
    return ", ".join(texts) or "no change"


def step_text(step: Step, limit: int) -> str:
    """A step, with the arguments that the code is taken to have chosen."""
    if step.all_args == step.args:
        return step.text(limit)
    return f"{step.text(limit)} as {call_text(step.action, step.all_args, limit)}"
