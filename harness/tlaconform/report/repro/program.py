"""The statements of a test that repeats one mismatch."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator, Sequence

from tlaconform.checking.results import SuiteResult
from tlaconform.drivers.context import none_value
from tlaconform.driving.declared import Declared
from tlaconform.judging.mismatch import RESULT, Mismatch, Violation
from tlaconform.report.repro.concurrent import concurrent_run
from tlaconform.report.repro.literals import call, listed, literal, named_values
from tlaconform.report.repro.nodes import node_run
from tlaconform.report.repro.outcomes import Follower, Outcomes, chain_of
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.values.from_python import PythonReader
from tlaconform.values.python_source import Snippet, quoted

Statements = Iterator[tuple[int, Snippet]]
"""Statements, each with its depth in the test's body."""
_CRASHING = Snippet("with code.crashing():")


class Program:
    def __init__(self, result: SuiteResult, mismatch: Mismatch) -> None:
        assert result.behaviour is not None
        self._result, self._behaviour, self._mismatch = result, result.behaviour, mismatch
        self._ignore = [*result.suite.ignore]
        constants = result.behaviour.constants
        self.constants = named_values(constants).after("CONSTANTS = ") if constants else None
        """The statement for the end of the file, where they do not hide the steps."""
        self.has_choices = False
        """The spec allows several results somewhere, so the code may differ from run to run."""
        self.maker = "ConcurrentCode" if mismatch.concurrent else "Code"
        """The class that loads the code."""
        self.has_crashes = any(step.is_killed for step in mismatch.trace)
        if mismatch.node_run:
            self.maker, self.statements = "NodeCode", [(0, node_run(mismatch.node_run))]
        elif mismatch.concurrent and isinstance(graph := result.behaviour, Graph):
            self.statements = [(0, concurrent_run(graph, mismatch.concurrent, mismatch.restored))]
        elif mismatch.violation and isinstance(graph := result.behaviour, Graph):
            self.statements = [*self._counterexample(graph, mismatch.violation)]
        elif isinstance(result.behaviour, Graph):
            self.statements = [*self._steps(result.behaviour)]
        else:
            self.statements = [*self._case(result.behaviour)]

    def opening(self, root: str) -> Snippet:
        """The statement that loads the code."""
        suite, binding = self._result.suite, self._result.binding
        has_internal = bool(Declared.among(binding.declarations).internal)
        none = none_value(suite.none, self._behaviour)
        is_scheduled = binding.is_scheduled and not self._mismatch.concurrent
        return call(
            f"code = {self.maker}",
            literal(suite.impl),
            root=Snippet(root),
            constants=Snippet("CONSTANTS") if self.constants else None,
            ignore=listed(map(literal, self._ignore)) if self._ignore else None,
            none=None if none is None else literal(none),
            scheduled=Snippet("True") if is_scheduled else None,
            timers=Snippet("True") if binding.may_crash and has_internal else None,
            clients=named_values(clients) if (clients := binding.clients) else None,
        )

    def _case(self, evaluation: Evaluation) -> Statements:
        mismatch = self._mismatch
        operator = next(each for each in evaluation.operators if each.name == mismatch.action)
        operators = [literal(at) for at, (_, arity) in enumerate(operator.params) if arity]
        args, state = mismatch.args, None
        if operator.reads_state:
            args, state = args[:-1], literal(args[-1])
        own = re.compile(rf"\s*{re.escape(mismatch.action)}\b")
        self._ignore = [own.sub(mismatch.function, p, 1) for p in self._ignore if own.match(p)]
        unlike = self._mistakable(mismatch.allowed)
        comparison = call(
            "code.compare",
            literal(mismatch.function),
            args=listed(map(literal, args)),
            state=state,
            result=literal(mismatch.allowed[0][RESULT]),
            operators=listed(operators) if operators else None,
            unlike=literal(unlike[RESULT]) if unlike else None,
        )
        yield 0, comparison

    def _steps(self, graph: Graph) -> Statements:
        mismatch = self._mismatch
        assert mismatch.initial is not None
        states = [mismatch.initial, *(step.state for step in mismatch.trace)]
        first = len(mismatch.trace) - mismatch.steps_taken if mismatch.restored else 0
        restore = Snippet("True") if mismatch.restored else None
        making = call("with code.start", Snippet("state"), restore=restore)
        follower = Follower(graph, self._result, mismatch)
        steps = follower.follow(states[first], mismatch.trace[first:])
        yield 0, named_values(states[first]).after("state = ")
        yield 0, making.before(" as driver:" if any(e.step.method for e in steps) else ":")
        for each in steps[:-1]:
            yield from self._on_the_way(each)
        if steps:
            yield from self._last(steps[-1])
        elif mismatch.allowed:
            yield 1, self._expect(follower.starts(states[first]))
        else:
            yield 1, Snippet("pass")

    def _counterexample(self, graph: Graph, violation: Violation) -> Statements:
        """Code that is mended may refuse any of the calls, or end in any other state."""
        mismatch = self._mismatch
        assert mismatch.initial is not None
        self.has_choices = _leaves_choices(graph, mismatch.trace)
        yield 0, named_values(mismatch.initial).after("state = ")
        making = call("with code.start", Snippet("state"))
        yield 0, making.before(" as driver:" if any(s.method for s in mismatch.trace) else ":")
        if mismatch.trace:
            actions = dict.fromkeys(a for step in mismatch.trace for a in chain_of(graph, step))
            yield 1, call("with code.may_refuse", *map(literal, actions)).before(":")
        for step in mismatch.trace[:-1]:
            yield 2, _call(step)
        if violation.before:
            yield 2, call("code.note_source", named_values(violation.before))
        for step in mismatch.trace[-1:]:
            yield 2, _call(step)
        rule = literal(f"the {violation.keyword} {violation.name}")
        is_step = Snippet("True") if violation.before else None
        yield 1, call("code.forbid", named_values(violation.after), rule, is_step=is_step)

    def _on_the_way(self, outcomes: Outcomes) -> Statements:
        step, results = outcomes.step, outcomes.results
        if step.is_killed:
            yield 1, _CRASHING
        elif not results:
            results = outcomes.unchanged
            yield 1, self._disabled(step)
        elif outcomes.may_refuse:
            results = [*results, *outcomes.unchanged]
            why = "a hidden part of the state may disable it"
            yield 1, Snippet(f"with suppress(Exception):  # {why}")
        yield 2 if outcomes.may_refuse or step.is_killed else 1, _call(step)
        if varying := [name for name in _varying(results) if name in outcomes.after]:
            self.has_choices = True
            yield 1, call("code.assume", named_values({n: outcomes.after[n] for n in varying}))

    def _last(self, outcomes: Outcomes) -> Statements:
        step, results = outcomes.step, outcomes.results
        self.has_choices |= len(results) > 1
        if step.is_killed:
            yield from [(1, _CRASHING), (2, _call(step)), (1, self._expect(results))]
        elif not results:
            yield 1, self._disabled(step)
            yield 2, _call(step)
            yield 1, self._expect(outcomes.unchanged)
        elif outcomes.may_refuse and self._refusal_would_mend(step):
            yield 1, Snippet("try:")
            yield 2, _call(step)
            yield 1, self._rejects(step).after("except ").before(":")
            yield 2, self._expect(outcomes.unchanged)
            yield 1, Snippet("else:")
            yield 2, self._expect(results)
        else:
            yield 1, _call(step)
            yield 1, self._expect(results)

    def _refusal_would_mend(self, step: Step) -> bool:
        """Without `rejects` any exception skips the test, which must not hide the one at fault."""
        assert isinstance(self._behaviour, Graph)
        chain = chain_of(self._behaviour, step)
        tested = any(row.refusals for row in self._result.coverage if row.name in chain)
        return self._mismatch.actual is not None or (tested and self._mismatch.kind != "refused")

    def _disabled(self, step: Step) -> Snippet:
        """The opening of the block around a call that must be refused, or must wait."""
        if step.method in self._result.binding.blocking:
            return self._rejects(step)._replace(opener="with code.disabled(").before(":")
        return self._rejects(step).after("with pytest.raises(").before("):")

    def _rejects(self, step: Step) -> Snippet:
        assert isinstance(self._behaviour, Graph)
        return call("code.rejects", *map(literal, chain_of(self._behaviour, step)))

    def _expect(self, results: list[Valuation]) -> Snippet:
        varying, unlike = _varying(results), self._mistakable(results)
        common = {name: value for name, value in results[0].items() if name not in varying}
        alternatives = (
            named_values({n: each[n] for n in varying if n in each}) for each in results
        )
        return call(
            "code.expect",
            named_values(common),
            one_of=listed(alternatives) if varying else None,
            unlike=named_values(unlike) if unlike else None,
        )

    def _mistakable(self, allowed: Sequence[Valuation]) -> Valuation:
        """The code's values in which only the whole model tells a string from a model value."""
        return {
            name: value
            for name, value in (self._mismatch.actual or {}).items()
            if PythonReader(each[name] for each in allowed if name in each).read(value) != value
        }


def _varying(results: list[Valuation]) -> list[str]:
    names = dict.fromkeys(name for each in results for name in each)
    return [name for name in names if len({each.get(name) for each in results}) > 1]


def _leaves_choices(graph: Graph, trace: Sequence[Step]) -> bool:
    """Whether the code has a say in where these calls lead."""
    calls = {(edge.source, graph.calls[edge.call].action) for edge in graph.all_edges()}
    has_several_results = len(calls) < graph.edge_count
    return has_several_results or any(step.parts or step.all_args != step.args for step in trace)


def _call(step: Step) -> Snippet:
    method = step.method
    if not method:
        return Snippet("pass  # a step that needs no method")
    plain = method.isidentifier() and not keyword.iskeyword(method)
    function = f"driver.{method}" if plain else f"getattr(driver, {quoted(method)})"
    choices = {name: literal(value) for name, value in step.choices}
    return call(function, *map(literal, step.given), **choices)
