import pytest

from syntax_strategies import in_module
from tlaconform.syntax.comments import comment_of
from tlaconform.syntax.parser import parse_module

BOX = "(***********)\n(* One,    *)\n(*   two.  *)\n(***********)\n"


@pytest.mark.parametrize(
    ("body", "comments"),
    [
        (BOX + "A == 1\nB == 2", ["One,\n  two.", ""]),
        ("\\* Section\n\n\\* One\n\\* two\nA == 1", ["One\ntwo"]),
        ("(*\n * One\n * two\n *)\nA == 1", ["One\ntwo"]),
        ("(* One\n   two (* inner *) *)\nA == 1", ["One\ntwo (* inner *)"]),
        ("\\* Section\n\nA ==\n  (* Inside. *)\n  1", ["Inside."]),
        ("A == 1 \\* Of A\nB == 2", ["Of A", ""]),
        ("A == 1\n  (* Of A *)\nB == 2", ["Of A", ""]),
        ("A == /\\ 1\n     /\\ 2 \\* Of the 2\nB == 2", ["", ""]),
        ("A == 1\n\n\\* Of B\n\nB == 2", ["", "Of B"]),
        ("\\* Far\n\n\nA == 1", [""]),
        ("\\* Before the line\n----\nA == 1", [""]),
        ("EXTENDS N \\* Of N\nA == 1", [""]),
        ("\\* Of A\nRECURSIVE A(_)\nA(x) == 1", ["Of A", "Of A"]),
        ("(* --algorithm P {} *)\n\\* BEGIN TRANSLATION\nA == 1", [""]),
    ],
)
def test_each_unit_gets_its_own_comment(body, comments):
    source = in_module(body)
    module = parse_module(source)
    assert [comment_of(source, module, unit) for unit in module.units] == comments
