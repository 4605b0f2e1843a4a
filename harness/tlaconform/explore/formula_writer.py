"""Writing the parts of a temporal formula as TLA+ that TLC evaluates in one state or step.

A part means something only where it stands. So each definition on the way to it gets a variant,
with the same parameters and with only that part in its body.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Literal

from tlaconform.actions.cloning import Cloner, conjoined, copied, rebuilt_exists
from tlaconform.actions.staging import Text, joined
from tlaconform.explore import temporal
from tlaconform.explore.temporal import Formula, Predicate
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION

Moment = Literal["start", "state", "step"]
"""Whether a check is made in the initial states, in all states, or on all steps."""
MOMENTS: tuple[Moment, ...] = ("start", "state", "step")


class FormulaWriter:
    """Its methods give None for a formula that has nothing of what is asked for."""

    def __init__(self, cloner: Cloner) -> None:
        self._cloner = cloner
        self._arguments: dict[int, list[tuple[str, Text]]] = {}
        """By the `id` of a callee, the parameters that its variant takes for temporal formulas."""

    def demands(self, formula: Formula, moment: Moment, *, is_always: bool = False) -> Text | None:
        """What must be true at a moment, but for the conditional parts."""
        write = partial(self.demands, moment=moment, is_always=is_always)
        match formula:
            case Predicate(level=level):
                own = "step" if level == ACTION else "state" if is_always else "start"
                return _literal(formula) if own == moment else None
            case temporal.Conjunction(parts):
                texts = [*filter(None, map(write, parts))]
                return conjoined(texts) if texts else None
            case temporal.Always(part):
                return self.demands(part, moment, is_always=True)
            case temporal.Unless(excuses, part) if text := write(part):
                return ["(", *disjunction(excuses), " \\/ ", *text, ")"] if excuses else text
            case temporal.ForAll(bounds, _, part) if text := write(part):
                exists = tree.Quantifier("\\E", bounds, tree.Apply("TRUE"))
                return ["(~", *rebuilt_exists(exists, ["~", *text]), ")"]
        return self._in_definitions(formula, write)

    def counterexamples(
        self, formula: Formula, target: Formula, claim: Callable[[], Text | None]
    ) -> Text | None:
        """The set of those values of the names bound around a part, for which a claim is false."""
        write = partial(self.counterexamples, target=target, claim=claim)
        if formula is target:
            text = claim()
            return text and ["(IF ", *text, " THEN {} ELSE {<<>>})"]
        match formula:
            case temporal.Conjunction(parts):
                return next(filter(None, map(write, parts)), None)
            case temporal.Always(part) | temporal.Unless((), part):
                return write(part)
            case temporal.Unless(excuses, part) if text := write(part):
                return ["(IF ", *disjunction(excuses), " THEN {} ELSE ", *text, ")"]
            case temporal.ForAll(bounds, _, part) if text := write(part):
                inner = self._cloner.staging.fresh()
                for bound in bounds:
                    names = ", ".join(bound.names)
                    domain = copied(bound.domain) if bound.domain else []
                    pairs = [f"(UNION {{{{<<{names}, {inner}>> : {inner} \\in ", *text, "} : "]
                    pattern = f"<<{names}>>" if bound.is_tuple else names
                    text = [*pairs, f"{pattern} \\in ", *domain, "})"]
                    inner = self._cloner.staging.fresh()
                return text
        return self._in_definitions(formula, write)

    def _in_definitions(
        self, formula: Formula, write: Callable[[Formula], Text | None]
    ) -> Text | None:
        match formula:
            case temporal.InLet(let, part):
                texts: list[Text] = []

                def body() -> Text:
                    texts.extend(filter(None, [write(part)]))
                    return texts[0] if texts else ["TRUE"]

                whole = self._cloner.let(let, body)
                return whole if texts else None
            case temporal.InCall(callee, caller, part):
                arguments = self._arguments[id(callee)] = []
                text = write(part)
                return text and self._cloner.call(callee, caller, text, arguments)
            case temporal.Argument(callee, part) if text := write(part):
                name = self._cloner.staging.fresh()
                self._arguments[id(callee)].append((name, text))
                return [name]
        return None


def disjunction(predicates: tuple[Predicate, ...]) -> Text:
    return joined(" \\/ ", map(_literal, predicates))


def _literal(predicate: Predicate) -> Text:
    negation, prime = "~" * predicate.is_negated, "'" * predicate.is_primed
    return [f"({negation}", *copied(predicate.expr), f"{prime})"]
