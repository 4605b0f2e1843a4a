import ast
import inspect

from hypothesis import given
from hypothesis import strategies as st

from tlaconform.stubs.docstrings import Stamp, literal, refreshed

TEXTS = st.lists(st.sampled_from(['"', '"""', "'''", "\\", "\\N", "\n", "x", " ", "é", "\0", "\t"]))


@given(TEXTS.map("".join))
def test_any_text_stays_inside_its_docstring(text):
    (statement,) = ast.parse(literal(text, "")).body
    assert statement.value.value == text + "\n"


def test_only_our_lines_are_replaced():
    old, new = Stamp.of("X = 1", "One.\n\nX == 1"), Stamp.of("X = 2", "Two.\n\nX == 2")
    docstring = f"Mine.\n\n    One.\n\n    X == 1\n\n    Also mine.\n    {old}\n    Last.\n    "
    lines = inspect.cleandoc(refreshed(docstring, "Two.\n\nX == 2", new)).split("\n")
    assert lines[:8] == ["Mine.", "", "Two.", "", "X == 2", "", "Also mine.", str(new)]
    assert lines[8] == "Last."
