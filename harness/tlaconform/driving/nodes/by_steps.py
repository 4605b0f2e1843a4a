"""Judging runs of nodes by the spec's steps: what they cover, and how a failure is told."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from tlaconform.driving.nodes.mismatches import forbidding, told
from tlaconform.driving.nodes.referee import NodesReferee
from tlaconform.driving.nodes.runs import Judge, NodeRunner, Trial
from tlaconform.driving.work import WorkLog
from tlaconform.errors import BeyondConstraints, TlaconformError
from tlaconform.judging.facts import View
from tlaconform.judging.gap import Gap, Reason
from tlaconform.judging.judge import Candidates
from tlaconform.judging.messages import message_distance
from tlaconform.judging.mismatch import INIT, NEXT, Mismatch, trace_text
from tlaconform.judging.node_runs import MOST_STEPS, Effort, RunExplainer
from tlaconform.judging.node_search import Explanation, NodeRules, NodeSearch, explanation_at
from tlaconform.scheduling.timeline import SPEC, Entry
from tlaconform.statespace.calls import Step, Valuation, call_text, locate
from tlaconform.statespace.space import Edge

_STEPS_TO_A_RECORD = 500
"""How many steps of the spec are tried for a record that is like one which it lacks."""


class StepJudge(Judge):
    """`files` says where the spec's modules are."""

    def __init__(self, runner: NodeRunner, max_internal: int, files: Mapping[str, str]) -> None:
        self._runner, self._graph, self._files = runner, runner.graph, files
        rules = NodeRules(runner.graph, runner.facts, runner.ids, runner.crash_steps, max_internal)
        self._explainer = RunExplainer(rules)
        self.is_beside_tlc = self._explainer.is_growing

    def referee(self, starts: Candidates, effort: Effort) -> NodesReferee:
        has_crash_step = bool(self._runner.crash_steps)
        parts = self._explainer, self._runner.ids, starts, effort
        return NodesReferee(*parts, has_crash_step=has_crash_step)

    def log(self, trial: Trial, log: WorkLog, known: set[object]) -> None:
        """The steps of the behaviour that explains a run count as checked."""
        referee = _referee(trial)
        hops = referee.explanation.hops if referee.explanation else ()
        if new := {edge.number for edge in chain(*hops) if edge.number not in known}:
            known |= new
            log.checked += new
            log.gaps += self._several_steps(referee)
        log.changing_runs += [referee.changes] * bool(referee.changes and any(hops))

    def completed(self, mismatch: Mismatch, trial: Trial) -> Mismatch:
        """Its trace explains the run as far as that can be, and goes on to the nearest state."""
        graph, referee, start = self._graph, _referee(trial), trial.strategy.start.state
        explained = referee.explanation or Explanation(start, (), start)
        steps: defaultdict[int, list[Entry]] = defaultdict(list)
        for position, hop in zip(referee.positions, explained.hops, strict=False):
            for edge in hop:
                text = call_text(*graph.calls[edge.call].action, 40)
                steps[position].append(Entry(SPEC, "takes", text=text))
        nearest = None if referee.error else self._nearest(referee)
        facts, shown = referee.facts, referee.sights[-1].shown if nearest else View()
        wrong = facts.false_among(shown - facts.messages_among(shown), (nearest or explained).end)
        has_network = referee.scene.network.is_in_use
        mismatch = replace(
            mismatch,
            action=NEXT if referee.explanation else INIT,
            initial=graph.valuation(explained.start),
            trace=self._steps(chain(*explained.hops)),
            source=explained.end,
            timeline=tuple(told(referee, steps, with_news=has_network, wrong=wrong)),
        )
        return self._with_nearest_state(mismatch, referee, nearest) if nearest else mismatch

    def undecided(self, trial: Trial) -> TlaconformError:
        referee = _referee(trial)
        refusal = referee.refusal
        assert refusal is not None
        doubt = "they may have gone through a state that TLC did not explore"
        fix = "give the nodes less work than the config's CONSTRAINT allows; or loosen that"
        if self._graph.origin.extent != "complete":
            fix = "let TLC follow the code, with --budget SECONDS"
        if refusal.doubt == "bound":
            limit = self._explainer.rules.internal.limit
            doubt = f"over {limit:,} steps in a row, or a search of over {MOST_STEPS:,}, might"
            doubt += " explain it"
            fix = "bound the model with a CONSTRAINT; or raise --max-internal"
            if hidden := [e for e in self._graph.variables if e not in referee.facts.variables]:
                fix = f"have state() or node_state() give {', '.join(hidden)}; or {fix}"
        steps = self._steps(chain(*refusal.nearest.hops[:-1]))
        shown = referee.facts.text(referee.sights[-1].shown)
        is_beyond = refusal.doubt == "unexplored" and self._graph.origin.extent == "complete"
        return (BeyondConstraints if is_beyond else TlaconformError)(
            f"undecided: the nodes show what no known behaviour does, but {doubt}",
            detail=f"after {trace_text(steps)}\nthey show {shown}\n"
            f"the run is --only {trial.schedule}",
            fix=f"{fix}; or, if the code does not go step by step, use --invariants-only",
        )

    def _nearest(self, referee: NodesReferee) -> Explanation:
        """For a record that no step sends, it goes on to the most similar one that a step does."""
        assert referee.refusal is not None
        facts, sight, nearest = referee.facts, referee.sights[-1], referee.refusal.nearest
        sent, so_far = facts.messages_among(sight.shown), referee.explanation
        if so_far is None or not facts.misfits(sent, nearest.end):
            return nearest

        def unlikeness(state: int) -> tuple[object, ...]:
            is_absent = not facts.sides(sent, state)[0]
            far = message_distance(facts.differences(sent, state))
            return facts.misfits(sight.shown - sent, state), is_absent, far

        search = NodeSearch(self._explainer.rules, [sight], [so_far.end])
        search.explanation(_STEPS_TO_A_RECORD)
        node = min(search.tried, key=lambda n: (unlikeness(n.state), n.cost), default=None)
        if node is None or unlikeness(node.state) >= unlikeness(nearest.end):
            return nearest
        return so_far._replace(hops=so_far.hops + explanation_at(node).hops, end=node.state)

    def _premature(
        self, shown: View, start: int, hop: Sequence[Edge]
    ) -> tuple[Step, Valuation] | None:
        """The step that makes the change which is shown, if an earlier one makes only others."""
        states = [start, *(edge.target for edge in hop)]
        differences = (self._runner.facts.differences(shown, state) for state in states)
        wrong = [{(place.name, place.keys) for place in found} for found in differences]
        before = None
        for step, source, (old, new) in zip(
            self._steps(hop), states, pairwise(wrong), strict=False
        ):
            if before is not None and old - new:
                return step, self._graph.valuation(before)
            if before is None and old < new and (new - old) & wrong[-1]:
                before = source
        return None

    def _with_nearest_state(
        self, mismatch: Mismatch, referee: NodesReferee, nearest: Explanation
    ) -> Mismatch:
        graph, facts, shown = self._graph, referee.facts, referee.sights[-1].shown
        if mismatch.node_run and referee.explanation and not referee.sights[-1].is_crash:
            premature = self._premature(shown, referee.explanation.end, nearest.hops[-1])
            mismatch = replace(mismatch, node_run=replace(mismatch.node_run, premature=premature))
        allowed, actual = facts.sides(shown, nearest.end)
        steps = self._steps(nearest.hops[-1])
        earlier = mismatch.trace
        if not steps and _has_just_stepped(referee):
            earlier, steps = earlier[:-1], earlier[-1:]
        elif referee.explanation and not steps:
            steps = (Step(NEXT, state=graph.valuation(nearest.end)),)
        action = graph.actions.get(steps[-1].action) if steps else None
        return replace(
            forbidding(mismatch, referee, self._explainer.forbidden_ending(referee.sights)),
            kind="state" if referee.explanation else "init",
            action=action.name if action else mismatch.action,
            args=steps[-1].args if steps else (),
            location=locate(action.module, action.line, self._files) if action else None,
            differences=tuple(facts.differences(shown, nearest.end)),
            allowed=(allowed,),
            actual=actual,
            initial=graph.valuation(nearest.start),
            trace=earlier + steps,
            steps_taken=len(steps),
            timeline=(*mismatch.timeline, Entry(SPEC, "explains", text="no step explains this")),
        )

    def _steps(self, edges: Iterable[Edge]) -> tuple[Step, ...]:
        graph = self._graph
        calls = ((graph.calls[edge.call], graph.valuation(edge.target)) for edge in edges)
        return tuple(Step(*call.action, state=state, call=call) for call, state in calls)

    def _several_steps(self, referee: NodesReferee) -> Iterator[Gap]:
        """An event that only a detour explains may be one transaction, or may be a fault."""
        assert referee.explanation is not None
        facts, sights, hops = referee.facts, referee.sights, referee.explanation.hops
        for before, after, hop in zip(sights, sights[1:], hops[1:], strict=False):
            if len(hop) < 2 or len(before.shown) != len(after.shown):
                continue
            kept, changed = before.shown & after.shown, len(after.shown - before.shown)
            is_detour = any(
                facts.misfits(kept, edge.target)
                or facts.misfits(after.shown, edge.target)
                + facts.misfits(before.shown, edge.target)
                > changed
                for edge in hop
            )
            if is_detour and not facts.messages_among(before.shown | after.shown):
                names = dict.fromkeys(self._graph.calls[edge.call].action.name for edge in hop)
                yield Gap(Reason.SEVERAL_STEPS, " then ".join(names))


def _has_just_stepped(referee: NodesReferee) -> bool:
    """Whether the last step is the last node's, for a message, and its memory shows only now."""
    hops, last = referee.explanation.hops if referee.explanation else (), referee.sights[-1]
    for sight, hop in reversed([*zip(referee.sights, hops, strict=False)]):
        if sight.node != last.node or not referee.facts.messages_among(sight.shown):
            break
        if hop:
            return not referee.facts.messages_among(last.shown)
    return False


def _referee(trial: Trial) -> NodesReferee:
    assert isinstance(trial.referee, NodesReferee)
    return trial.referee
