"""The syntax tests of the TLA+ project: what is accepted, and how it nests."""

import re
from functools import reduce

import pytest

from tlaconform.errors import ParseError
from tlaconform.syntax import tree
from tlaconform.syntax.ascii import to_ascii
from tlaconform.syntax.operators import OPERATORS
from tlaconform.syntax.parser import parse_module, parse_modules
from tlaconform.syntax.printer import print_module
from tlaconform.syntax.proofs import Proof
from tlaconform.syntax.scanner import scan
from tlaconform.syntax.source import Source

CASE = re.compile(r"(?ms)^=+\|\|\|\n(.*?)\n=+\|\|\|\n(.*?)^-+\|\|\|\n(.*?)(?=^=+\|\|\||\Z)")

# SANY does the opposite of what these cases say, in TLC 2.15, 2.19 and current. We follow SANY.
SANY_DIFFERS = {
    # Marked valid, and rejected:
    "Cartesian Product as Parameter",  # `\X` passed as an argument
    "Conjunct Inside Ambiguous Case",  # an arm of a CASE after a list item that ends in another
    "Unicode Conjunct Inside Ambiguous Case",
    "Decimal No Leading Zero",
    "Named Theorem After Submodule",
    "Negative Prefix Op on RHS of Infix",  # a minus sign after an operator that binds tighter
    "Nonfix Minus",  # `-` called with two arguments in parentheses
    "Nonfix Double Exclamation Operator",  # the operator `!!` selected from an instance
    "Nonfix Submodule Excl",
    "Step Expression Requiring Lookahead",  # an action in `[...]_v` that starts with `x \in`
    "String with comment start",
    # Marked invalid, and accepted:
    "Empty Tuple Quantification",  # `<<>>` as a bound pattern
    "Invalid Use of LOCAL in LET/IN",
    "Invalid Use of LOCAL in Proof",
    "Label with Subexpression Prefix",  # a label behind `!`
}
OPEN_ENDED = {
    "if_then_else": tree.If,
    "case": tree.Case,
    "let_in": tree.Let,
    "choose": tree.Choose,
    "bounded_quantification": tree.Quantifier,
    "unbounded_quantification": tree.Quantifier,
    "non_terminal_proof": Proof,
}


@pytest.fixture(scope="module")
def cases(shared):
    """Each case's source, whether it is marked as valid, and its expected tree."""
    return [
        (Source(re.split(r" \(GH|\n", title)[0], text), ":error" not in title, expected)
        for path in sorted((shared / "syntax-corpus").rglob("*.txt"))
        for title, text, expected in CASE.findall(path.read_text(encoding="utf-8"))
    ]


@pytest.fixture(scope="module")
def valid(cases):
    return [(s, expected) for s, ok, expected in cases if ok and s.name not in SANY_DIFFERS]


def parses(source):
    try:
        parse_modules(source)
    except ParseError:
        return False
    return True


def read_sexpression(text):
    stack = [[]]
    for token in re.findall(r"[()]|\w+:?", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            done = stack.pop()
            stack[-1].append(done)
        elif not token.endswith(":"):
            stack[-1].append(token)
    return stack[0][0]


def their_shape(node):
    """Lists, operators, open-ended forms and proofs; any other node gives way to its children."""
    kind, *children = node
    shapes = [their_shape(child) for child in children if isinstance(child, list)]
    inside = [each for shape in shapes for each in shape]
    if kind in ("conj_list", "disj_list"):
        return [(kind, *shapes)]
    if kind == "bound_infix_op":
        return [("infix", shapes[0], shapes[-1])]
    if kind in ("bound_prefix_op", "bound_postfix_op"):
        return [(kind.split("_")[1], inside)]
    return [(OPEN_ENDED[kind], inside)] if kind in OPEN_ENDED else inside


def our_shape(node, source):
    shapes = [our_shape(child, source) for child in tree.children(node)]
    inside = [each for shape in shapes for each in shape]
    if isinstance(node, tree.Junction) and node.bulleted:
        return [("conj_list" if node.op == "/\\" else "disj_list", *shapes)]
    if isinstance(node, tree.Selection):
        return [e for p in node.parts for arg in p.args for e in our_shape(arg, source)]
    name = getattr(node, "op", "") or (node.name if isinstance(node, tree.Apply) else "")
    if name in OPERATORS and shapes:
        first = next(scan(source.text, *node.span)).type
        if first in ("INFIX", "MEMBER", "EQUALS", "POSTFIX", "NEGATIVE"):
            return inside  # written as a call: +(1, 2)
        if OPERATORS[name].fixity == "infix":
            return reduce(lambda left, right: [("infix", left, right)], shapes)
        return [(OPERATORS[name].fixity, inside)]
    return [(type(node), inside)] if type(node) in OPEN_ENDED.values() else inside


def test_each_case_is_accepted_or_rejected_as_marked(cases):
    assert len(cases) == 327
    assert {source.name for source, ok, _ in cases if parses(source) != ok} == SANY_DIFFERS


def test_each_case_nests_as_its_expected_tree(valid):
    for source, expected in valid:
        ours = [each for module in parse_modules(source) for each in our_shape(module, source)]
        assert ours == their_shape(read_sexpression(expected)), source.name


def test_the_comparison_of_shapes_sees_a_wrong_nesting():
    source = Source("", "---- MODULE M ----\nop == a + b * c\n====")
    left_first = "(m (bound_infix_op (bound_infix_op (a) (plus) (b)) (mul) (c)))"
    assert our_shape(parse_module(source), source) != their_shape(read_sexpression(left_first))


def test_each_case_survives_printing_and_ascii(valid):
    for source, _ in valid:
        module = parse_module(source)
        assert parse_module(Source(source.name, print_module(module))) == module, source.name
        if "×," not in source.text:  # no ASCII spelling of it can be an argument
            assert parse_module(to_ascii(source)) == module, source.name
