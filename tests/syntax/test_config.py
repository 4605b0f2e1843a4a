import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlaconform.errors import ParseError
from tlaconform.syntax.config import Assignment, Override, parse_config
from tlaconform.syntax.source import Source


def config(text):
    return parse_config(Source("M.cfg", text))


def test_constants_keep_their_order_and_lose_their_comments():
    found = config(
        'CONSTANTS N = {a, (* b, *)\n {1, "x y"}, {}}  Op <- [Mod] Mine \\* note\n'
        "INIT Init CONSTANT I!K=[Mod]NEW F(1, a) = TRUE  ++ <- Join"
    )
    assert [(type(c), c.name, c.module, c.text) for c in found.constants] == [
        (Assignment, "N", "", 'N = {a, {1, "x y"}, {}}'),
        (Override, "Op", "Mod", "Op <- [Mod] Mine"),
        (Assignment, "I!K", "Mod", "I!K = [Mod] NEW"),
        (Assignment, "F", "", "F(1, a) = TRUE"),
        (Override, "++", "", "++ <- Join"),
    ]
    assert found.source[found.constants[1].span] == "Op <- [Mod] Mine"


def test_every_keyword():
    one = ["INIT", "NEXT", "SPECIFICATION", "VIEW", "SYMMETRY", "ALIAS", "_PERIODIC", "_RL_REWARD"]
    many = ["CONSTRAINT", "ACTION_CONSTRAINT", "INVARIANT", "POSTCONDITION"]
    found = config(
        " ".join([*(f"{word} A" for word in one), *(f"{word} A {word}S B C" for word in many)])
        + " PROPERTY A PROPERTIES B C _POSSIBLE A B C CHECK_DEADLOCK FALSE"
    )
    assert {keyword: found.names(keyword) for keyword in found.sections} == {
        **dict.fromkeys(one, ("A",)),
        **dict.fromkeys([*many, "PROPERTY", "_POSSIBLE"], ("A", "B", "C")),
        "CHECK_DEADLOCK": ("FALSE",),
    }
    assert config("").names("INIT") == ()


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("CONSTANT N = -1", 14, "N <- Value"),
        ("CONSTANT N = <<1>>", 14, "N <- Value"),
        ("CONSTANT N = 1..3", 15, "N <- Value"),
        ("CONSTANT N = [a |-> 1]", 17, "N <- Value"),
        ("CONSTANT N <- 3", 15, "the name of a definition"),
        ("CONSTANT N = 2147483648", 14, "from 0 to 2147483647"),
        ("CONSTANT N = {1, 2", 19, "expected `,` or `}`, found the end of the file"),
        ("CONSTANT N INIT I", 12, "`=` or `<-` after `N`"),
        ("CONSTANT N = " + "{" * 9000, 265, "nests deeper"),
        ("INIT A INIT B", 8, "given twice"),
        ("INIT NEXT B", 6, "a name after INIT"),
        ("INVARIANT A, B", 12, "a name after INVARIANT"),
        ("Specification Spec", 1, "did you mean SPECIFICATION?"),
        ("CHECK_DEADLOCK no", 16, "TRUE or FALSE"),
        ("INIT A (* open", 8, "never closed"),
    ],
)
def test_errors(text, column, words):
    with pytest.raises(ParseError) as caught:
        config(text)
    assert caught.value.location.column == column
    assert words in str(caught.value)


FRAGMENTS = ["CONSTANT", "INIT", "INVARIANTS", "N =", "M <-", "a", "1", '"s"', *"{}[](),!=-\n"]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=8))
def test_any_text_parses_or_gets_a_located_error(fragments):
    try:
        constants = config("CONSTANT N = " + " ".join(fragments)).constants
    except ParseError as error:
        assert error.location.line >= 1
    else:
        texts = [constant.text for constant in constants]
        assert [each.text for each in config(" ".join(["CONSTANT", *texts])).constants] == texts


def test_reading_a_config_does_not_load_lark():
    code = "import sys, tlaconform.syntax.config; sys.exit('lark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
