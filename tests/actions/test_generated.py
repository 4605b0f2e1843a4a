"""Random shapes of `Next`, whose actions write their own name and argument into the state."""

import random

import pytest

from explore_support import HEADER, assert_same_as_plain_tlc, graph_of

START = r"""VARIABLES x, y, said
Init == x = 0 /\ y = 0 /\ said = <<"", 0, 0>>
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.definitions = []
        self.count = 0

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def value(self, names):
        return self.random.choice([*names, *names, "1", "x", "(x + y) % 3"])

    def guard(self, names):
        return f"{self.value(names)} {self.random.choice('#<=')} {self.random.randrange(1, 4)}"

    def action(self, names, sets_y):
        name, arg, pick = self.fresh("Act"), self.fresh("a"), self.fresh("k")
        body = rf"""{self.guard([arg])} /\ x' = ({arg} + {pick}) % 3"""
        body += rf""" /\ said' = <<"{name}", {arg}, {pick}>>""" + r" /\ y' = y" * sets_y
        self.definitions.append(rf"{name}({arg}) == \E {pick} \in {{x, 2}} : {body}")
        return f"{name}({self.value(names)})"

    def choice(self, names, sets_y, depth):
        """Two branches, so that it always chooses among named actions."""
        one, other = (self.branch(names, sets_y, depth - 1) for _ in range(2))
        guard = self.guard(names)
        return self.random.choice(
            [
                rf"({one} \/ {other})",
                rf"({one} \/ {other})",
                f"(IF {guard} THEN {one} ELSE {other})",
                f"(CASE {guard} -> {one} [] OTHER -> {other})",
            ]
        )

    def branch(self, names, sets_y, depth):
        if depth <= 0:
            return self.action(names, sets_y)
        form, name = self.random.randrange(7), self.fresh("v")
        if form == 0:
            return rf"(\E {name} \in 0..x : {self.choice([*names, name], sets_y, depth)})"
        if form == 1:
            inner = self.choice([*names, name], sets_y, depth)
            return f"(LET {name} == {self.value(names)} IN {inner})"
        if form in (2, 3):
            operator, body = self.fresh("Sub"), self.choice([name], sets_y, depth)
            definition, use = f"{operator}({name}) == {body}", f"{operator}({self.value(names)})"
            if form == 2:
                return f"(LET {definition} IN {use})"
            self.definitions.append(definition)
            return use
        parts = [self.guard(names), self.choice(names, False, depth)]
        parts += [self.random.choice([r"y' \in {0, 1}", "y' = 1 - y", "UNCHANGED y"])] * sets_y
        self.random.shuffle(parts)
        return "(" + r" /\ ".join(parts) + ")"


@pytest.mark.parametrize("seed", range(12))
def test_each_step_has_its_own_name_and_nothing_else_changes(tmp_path, seed):
    writer = Writer(seed)
    branches = r" \/ ".join(writer.branch([], True, 3) for _ in range(4))
    body = "\n".join([*writer.definitions, f"Next == {branches}"])
    graph = graph_of(tmp_path, body, start=HEADER + START)
    assert graph.origin.notices == ()
    assert graph.transition_count > 1
    for _, _, call, target in graph.all_edges():
        name, args = graph.calls[call].frames[-1]
        pick = graph.calls[call].choices[-1][1]
        assert graph.valuation(target)["said"] == (name, *args, pick)
    assert_same_as_plain_tlc(graph, tmp_path)
