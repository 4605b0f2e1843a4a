"""Each row of the decision table of `judge`."""

from types import SimpleNamespace

import pytest

from tlaconform.drivers.observation import Observation
from tlaconform.judging.judge import Rules, judge
from tlaconform.judging.search import follow
from tlaconform.statespace.space import Edge

ENABLING, INDIFFERENT, FORBIDDING, LEFT, RIGHT = range(5)
ERROR = ValueError()


class TwoResults(Rules):
    """One call, with two results. An observation's state is the set of the states that fit it."""

    def edges_of(self, state, call):
        return [Edge(0, state, 0, LEFT), Edge(1, state, 0, RIGHT)] if state == ENABLING else []

    def forbids(self, state, call):
        return state == FORBIDDING

    def fitting(self, shown, states):
        return [state for state in states if state in shown]


def returned(*fitting):
    return Observation(set(fitting))


def refused(*fitting):
    return Observation(set(fitting), error=ERROR, is_refusal=True)


@pytest.mark.parametrize(
    ("before", "observation", "after", "kind"),
    [
        ([ENABLING], returned(RIGHT), (RIGHT,), None),
        ([ENABLING], returned(ENABLING), (), "state"),
        ([INDIFFERENT], returned(INDIFFERENT), (INDIFFERENT,), None),
        ([INDIFFERENT], returned(LEFT), (), "accepted"),
        ([FORBIDDING], returned(FORBIDDING), (), "accepted"),
        ([FORBIDDING], refused(FORBIDDING), (FORBIDDING,), None),
        ([INDIFFERENT], refused(LEFT), (), "changed"),
        ([ENABLING], refused(ENABLING, LEFT), (), "refused"),
        ([ENABLING, FORBIDDING], Observation(error=ERROR), (), "exception"),
        ([ENABLING, FORBIDDING], returned(FORBIDDING), (), "state"),
        ([ENABLING, FORBIDDING], refused(ENABLING), (), "changed"),
        (
            [ENABLING, INDIFFERENT, FORBIDDING],
            returned(*range(5)),
            (LEFT, RIGHT, INDIFFERENT),
            None,
        ),
    ],
)
def test_the_table(before, observation, after, kind):
    judgement = judge(TwoResults(), tuple(before), "call", observation)
    assert (judgement.candidates, judgement.kind) == (after, kind)


def test_a_disagreement_leaves_the_candidates_as_they_were():
    entries = [
        SimpleNamespace(call="call", observation=seen) for seen in (returned(), returned(LEFT))
    ]
    first, second = follow(TwoResults(), (ENABLING,), entries)
    assert first.kind == "state"
    assert [edge.target for edge in second.taken] == [LEFT]
    assert second.candidates == (LEFT,)
