import subprocess

from hypothesis import given, settings

from syntax_strategies import EXPRESSIONS, expression, units
from tlaconform.syntax import tree
from tlaconform.syntax.printer import print_expression, print_module, print_unit
from tlaconform.tlc.java import find_javas
from tlaconform.tlc.locate import find_tlc


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_what_is_printed_parses_back(expr):
    assert expression(print_expression(expr)) == expr


def test_lists_stay_lists_and_only_needed_parentheses_stay():
    (unit,) = units("Op(a,F(_)) == ∧ ((a*2)+1) ∈ (1..(3))\n              ∧ ∨ F((a+1)*2)")
    assert print_unit(unit) == (
        "Op(a, F(_)) ==\n    /\\ a * 2 + 1 \\in 1 .. 3\n    /\\ \\/ F((a + 1) * 2)"
    )


def test_sany_reads_what_is_printed(tmp_path):
    def sany_parses(text):
        (tmp_path / "M.tla").write_text(text, encoding="utf-8")
        java = [str(next(find_javas()).program), "-XX:TieredStopAtLevel=1"]
        command = [*java, "-cp", str(find_tlc().jar), "tla2sany.SANY", "M.tla"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        return "Semantic processing of module M" in run.stdout

    definitions = []

    @given(EXPRESSIONS)
    def collect(expr):
        definitions.append(tree.OperatorDef(f"D{len(definitions)}", (), expr))

    collect()
    text = print_module(tree.Module("M", (), tuple(definitions)))
    assert sany_parses(text.replace("×", "+"))  # which older versions do not know
    assert not sany_parses(text.replace("D7 ==", "D7 == ("))
