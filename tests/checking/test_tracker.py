"""Each row of the tracker's decision table."""

import pytest

from tlaconform.drivers.observation import Observation
from tlaconform.judging import judge as tracker
from tlaconform.judging.judge import Tracker, judge
from tlaconform.statespace.space import Edge

ENABLING, INDIFFERENT, FORBIDDING, LEFT, RIGHT = range(5)
ERROR = ValueError()


class Rules(tracker.Rules):
    """One call, with two results. An observation's state is the set of the states that fit it."""

    def edges_of(self, state, call):
        return [Edge(0, state, 0, LEFT), Edge(1, state, 0, RIGHT)] if state == ENABLING else []

    def forbids(self, state, call):
        return state == FORBIDDING

    def fitting(self, shown, states):
        return [each for each in states if each in shown]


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
    judgement = judge(Rules(), tuple(before), "call", observation)
    assert (judgement.candidates, judgement.kind) == (after, kind)


def test_a_disagreement_leaves_the_candidates_as_they_were():
    tracker = Tracker(Rules(), [ENABLING])
    assert tracker.observe("call", returned()).kind == "state"
    assert [edge.target for edge in tracker.observe("call", returned(LEFT)).taken] == [LEFT]
    assert tracker.candidates == (LEFT,)
