import pytest

from support import module, write
from tlaconform.syntax.levels import ACTION, CONSTANT, STATE, TEMPORAL, Levels
from tlaconform.syntax.modules import Search, load_spec
from tlaconform.syntax.names import root_scope

START = "CONSTANT N\nVARIABLE x\nStep == x' = x\nId(a) == a\n"


def scope_of(folder, body):
    inner = module("B", "VARIABLE v\nRead == v\nFixed == 1")
    write(folder, {"A.tla": module("A", START + body), "B.tla": inner})
    return root_scope(load_spec(folder / "A.tla", Search()))


@pytest.mark.parametrize(
    ("body", "level"),
    [
        ("Top == {k \\in N : k}", CONSTANT),
        ("Top == Id(x)", STATE),
        ("Top == ENABLED Step", STATE),
        ("Top == Id(x')", ACTION),
        ("Top == UNCHANGED x", ACTION),
        ("Top == <<N>>_x", ACTION),
        ("Top == LET L == Step IN L", ACTION),
        ("Top == [][Step]_x", TEMPORAL),
        ("Top == WF_x(Step)", TEMPORAL),
        ("Top == N ~> N", TEMPORAL),
        ("Top == \\EE h : h", TEMPORAL),
        ("I == INSTANCE B WITH v <- x\nTop == I!Read", STATE),
        ("I == INSTANCE B WITH v <- x\nTop == I!Fixed", CONSTANT),
        ("I == INSTANCE B WITH v <- N\nTop == I!Read", CONSTANT),
        ("Top == LET I == INSTANCE B WITH v <- x IN I!Read", STATE),
        ("RECURSIVE Top(_)\nTop(n) == Top(n)", CONSTANT),
    ],
)
def test_levels(tmp_path, body, level):
    assert Levels().of_binding(scope_of(tmp_path, body).lookup("Top")) == level


def test_definitions_that_use_each_other_share_a_level(tmp_path):
    scope = scope_of(tmp_path, "RECURSIVE F(_), G(_)\nF(n) == G(n) \\/ Step\nG(n) == F(n)")
    levels = Levels()
    assert [levels.of_binding(scope.lookup(name)) for name in "FG"] == [ACTION, ACTION]


def test_a_replaced_constant_has_the_level_of_what_replaces_it(tmp_path):
    scope = scope_of(tmp_path, "Top == N")
    replaced = {scope.lookup("N"): scope.lookup("Step")}
    assert Levels(lambda each: replaced.get(each, each)).of_binding(scope.lookup("Top")) == ACTION
