import pytest
from hypothesis import given

from syntax_strategies import EXPRESSIONS, expression, in_module
from tlaconform.syntax import tree
from tlaconform.syntax.ascii import to_ascii
from tlaconform.syntax.parser import parse_module, parse_modules
from tlaconform.syntax.printer import print_expression
from tlaconform.syntax.source import Source


def lines_of(source):
    nodes = (node for module in parse_modules(source) for node in tree.walk(module))
    return [(node, source.line_of(node.span.start)) for node in nodes]


@pytest.mark.parametrize("body", ["x == 1", 'x == "∈ é" \\* ∧', "x == 1\n====\n∀ prose"])
def test_text_with_no_unicode_notation_is_left_alone(body):
    source = in_module(body)
    assert to_ascii(source) is source


@pytest.mark.parametrize(
    "body",
    [
        "x ≜ ∀a∈ℕ:∧ a∈S\n         ∧ ∨ a≤1 ⇒ b\n           ∨ ∃b∈S:∧ b\n                  ∧ a\ny ≜ 1",
        "x ≜ ∧ a ∈ S ∧ b ⊆ S ∧ ∨ a\n                      ∨ b\n    ∧ c\n   ⇒ d",
        "x ≜ ∧ a ∈ S\n     ∧ b ⇒ c\n    ∧ d",
        "x ≜\t∧ a ⇒ b\n\t∧ c (* a\n     *) ∧ c",
        "x ≜ □◇⟨a⟩_b ∧ a⁺ ∧ ⟨⟨⟩⟩ ≠ [a ↦ 1]\n====\nit's\n---- MODULE N ----\ny ≜ ℤ",
    ],
)
def test_the_tree_and_its_lines_are_kept(body):
    source = in_module(body)
    converted = to_ascii(source)
    assert converted.text.isascii()
    assert lines_of(converted) == lines_of(source)


def test_strings_and_comments_are_kept():
    converted = to_ascii(in_module('x ≜ "a ∈ b" ∈ S \\* ∈\ny == 1'))
    assert converted == in_module('x == "a ∈ b" \\in S \\* ∈\ny == 1')
    assert parse_module(converted).units[0].body.args[0] == tree.String("a ∈ b")


@given(EXPRESSIONS)
def test_any_layout_is_kept(expr):
    text = print_expression(expr)
    for narrow, symbol in [("/\\ ", "∧  "), ("\\/ ", "∨  "), (" + ", " ⊕ "), (" * ", " ⊗ ")]:
        text = text.replace(narrow, symbol)  # as wide as before, but wider again in ASCII
    assert expression(to_ascii(Source("E.tla", text)).text) == expression(text)
