"""Why no order explains a run, in words and as the two sides of the nearest order."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple, cast

from tlaconform.drivers import tracebacks
from tlaconform.driving.concurrent.history import History
from tlaconform.driving.concurrent.orders import FailedOrder, failed_orders
from tlaconform.judging.evidence import RuledOut
from tlaconform.judging.excerpt import Excerpt
from tlaconform.judging.judge import Kind
from tlaconform.judging.mismatch import RETURNED, differing
from tlaconform.scheduling.timeline import Entry, condensed
from tlaconform.statespace.calls import Valuation
from tlaconform.values.compare import Difference, for_reading
from tlaconform.values.model import Value
from tlaconform.values.show import show

_MOST_ORDERS = 500
_WIDTH = 60


class Refutation(NamedTuple):
    """An order, with what the spec allows and the code showed at the point where they part."""

    order: FailedOrder
    reason: str
    allowed: tuple[Valuation, ...] = ()
    actual: Valuation | None = None

    @property
    def differences(self) -> list[Difference]:
        return differing(self.allowed[0], self.actual) if self.actual and self.allowed else []

    @property
    def ruled_out(self) -> RuledOut:
        return RuledOut(tuple(call.name for call in self.order.operations), self.reason)


def refutations(excerpt: Excerpt, history: History, kind: Kind) -> list[Refutation]:
    """One for each way to begin an order. The first is that which gets furthest."""

    def distance(refutation: Refutation) -> tuple[bool, int, int]:
        operations, judgements, _ = refutation.order
        last = judgements[-1].kind if judgements else None
        shows_the_failure = last == ("stuck" if kind == "stuck" else "exception")
        return not shows_the_failure, -len(operations), len(refutation.differences)

    orders = (order for variant in history.variants() for order in failed_orders(excerpt, variant))
    found = (_refutation(excerpt, history, order) for order in islice(orders, _MOST_ORDERS))
    return sorted({str(e.ruled_out): e for e in found}.values(), key=distance)


def timeline_of(history: History) -> tuple[Entry, ...]:
    """The timeline to show, with what each call returned or raised."""
    events = [*history.timeline]
    for call in history.made:
        if call.ended is not None and not call.is_cancelled:
            result = "" if call.result is None else show(call.result, _WIDTH)
            text = result if call.error is None else tracebacks.describe(call.error)
            events[call.ended] = events[call.ended]._replace(text=text)
    return condensed(events)


def _refutation(excerpt: Excerpt, history: History, order: FailedOrder) -> Refutation:
    if order.final:
        states = [excerpt.visible[state] for state in order.final.after.arrivals]
        return _of_final_state(history, order, states)
    operation, judgement = order.operations[-1], order.judgements[-1]
    observation = operation.observation
    error = tracebacks.describe(observation.error) if observation.error else ""
    if judgement.kind == "returned":
        returned = cast("Value", observation.result)
        results = dict.fromkeys(excerpt.result_of(operation.call, e) for e in judgement.allowed)
        reason = f"must return {_either(results)}, and it returned {_either([returned])}"
        allowed = tuple({RETURNED: result} for result in results if result is not None)
        return Refutation(order, f"the last call {reason}", allowed, {RETURNED: returned})
    reasons = {
        "accepted": "the spec disables the last call, and it returned",
        "refused": f"the spec enables the last call, and it was refused with {error}",
        "exception": f"the last call raised {error}",
        "stuck": "the spec enables the last call, and it still waits",
    }
    if judgement.kind == "stuck" and not judgement.from_candidates(judgement.allowed):
        reasons["stuck"] = (
            "the last call still waits, and it ends when the calls come one at a time"
        )
    elif judgement.kind == "stuck" and operation.woken_late is not None:
        reasons["stuck"] = "the spec enables the last call, and only its own time-out wakes it"
    return Refutation(order, reasons[judgement.kind or ""])


def _of_final_state(history: History, order: FailedOrder, states: list[Valuation]) -> Refutation:
    if history.failure and history.failure.error:
        where = "state()" if history.failure.is_state_at_fault else "the driver's end"
        where = "a background thread or task" if history.failure.failed_tasks else where
        return Refutation(
            order, f"then {where} fails: {tracebacks.describe(history.failure.error)}"
        )
    actual = history.state or {}
    states.sort(key=lambda state: len(differing(state, actual)))
    parts = [
        f"{part.path} must be {_either([part.expected])}, and it is {_either([part.actual])}"
        for part in for_reading(differing(states[0], actual))[:2]
    ]
    return Refutation(order, f"in the end, {'; '.join(parts)}", tuple(states), actual)


def _either(values: Iterable[Value | None]) -> str:
    return " or ".join("absent" if value is None else show(value, _WIDTH) for value in values)
