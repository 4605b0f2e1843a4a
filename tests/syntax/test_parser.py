import gc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntax_strategies import EXPRESSIONS, expression, in_module, units
from tlaconform.errors import ParseError
from tlaconform.syntax import scanner, tree
from tlaconform.syntax.limits import MAX_DEPTH
from tlaconform.syntax.names import free_names
from tlaconform.syntax.normal import fingerprint
from tlaconform.syntax.parser import parse_module, parse_modules
from tlaconform.syntax.printer import print_expression
from tlaconform.syntax.scanner import words
from tlaconform.syntax.source import Source, Span
from tlaconform.syntax.tokens import FIXED

A, B, C, S = map(tree.Apply, "abcS")


def error_of(body):
    with pytest.raises(ParseError) as caught:
        units(body)
    return caught.value


@pytest.mark.parametrize(
    ("text", "grouped"),
    [
        ("a + b * c", "a + (b * c)"),
        ("a - b - c", "(a - b) - c"),
        ("a + b - c", "a + (b - c)"),
        ("~ a = b /\\ c", "(~(a = b)) /\\ c"),
        ("-a * b", "-(a * b)"),
        ("SUBSET a \\cup b", "(SUBSET a) \\cup b"),
        ("a.b[c]' = S", "(((a.b)[c])') = S"),
        ("a /\\ IF b THEN c ELSE a /\\ b", "a /\\ (IF b THEN c ELSE (a /\\ b))"),
        ("CASE a -> CASE b -> c [] S -> a", "CASE a -> (CASE b -> c [] S -> a)"),
        ("a ∪ b ≠ c ∧ ¬S", "(a \\union b) /= c \\land \\lnot S"),
        ("+(a, b)", "a + b"),
        ("\\b101 + \\o17 + \\hFf", "5 + 15 + 255"),
        ("/\\ a\n/\\ \\/ b\n   \\/ c\n/\\ S", "a /\\ (b \\/ c) /\\ S"),
        ("/\\ a\n/\\ b\n=> c", "(a /\\ b) => c"),
        ("/\\ a\n/\\ b\n   => c", "a /\\ (b => c)"),
        ("/\\ \\A x : b\n/\\ c", "(\\A x : b) /\\ c"),
        ("/\\ \\A x : b\n /\\ c\n/\\ a", "(\\A x : b /\\ c) /\\ a"),
        ("IF /\\ a\n   /\\ b THEN c ELSE S", "IF a /\\ b THEN c ELSE S"),
        ("\t\\/ a = b\n        \\/ c => S", "a = b \\/ (c => S)"),
        ("\\/ a (* (* \\/ *)\n*) + b \\* \\/\n\\/ c", "a + b \\/ c"),
    ],
)
def test_grouping(text, grouped):
    assert expression(text) == expression(grouped)


@pytest.mark.parametrize(
    ("text", "node"),
    [
        ("a \\X b \\X c", tree.Apply("\\X", (A, B, C))),
        ("(a \\X b) \\X c", tree.Apply("\\X", (tree.Apply("\\X", (A, B)), C))),
        ("{a \\in S : b}", tree.SetFilter(tree.Bound(("a",), S), B)),
        ("{c : a, b \\in S}", tree.SetMap(C, (tree.Bound(("a", "b"), S),))),
        ("{a \\in S}", tree.SetOf((tree.Apply("\\in", (A, S)),))),
        ("[<<a, b>> \\in S |-> c]", tree.FunctionOf((tree.Bound(("a", "b"), S, True),), C)),
        ("[a |-> b]", tree.RecordOf((tree.Field("a", B),))),
        ("[a : S]", tree.RecordSet((tree.Field("a", S),))),
        ("a.STATE", tree.FieldAccess(A, "STATE")),
        ("WF_a(b)", tree.Subscripted("WF", B, A)),
        ("SF_S!a(b)", tree.Subscripted("SF", B, tree.Selection((S, A)))),
        ("S!1", tree.Selection((S, tree.Selector("1")))),
        ("S(/\\, a)", tree.Apply("S", (tree.Apply("/\\"), A))),
        ("P(a) :: b", tree.Label("P", ("a",), B)),
        (r'"(* \"\\\n"', tree.String('(* "\\\n')),
    ],
)
def test_forms(text, node):
    assert expression(text) == node


def test_units():
    first, second, third, assumed, axiom = units(
        "LOCAL a ++ b == c\nI(a) == INSTANCE N WITH + <- -\nb == c\nASSUME T == a\nAXIOM b"
    )
    assert first == tree.OperatorDef("++", (tree.Param("a"), tree.Param("b")), C, local=True)
    minus = tree.Substitution("+", tree.Apply("-"))
    assert second == tree.Instance("N", (minus,), "I", (tree.Param("a"),))
    assert third == tree.OperatorDef("b", (), C)
    assert (assumed, axiom) == (tree.Assume("T", A), tree.Assume("", B, axiom=True))


def test_proof_steps_nest_by_level_and_leave_what_follows():
    theorem, after = units(
        "THEOREM a\n<1>1. b\n  <2> c == a\n  <2> QED BY <1>1 DEF c\n<1> QED OBVIOUS\nc == b"
    )
    first, last = theorem.proof.steps
    assert [step.keyword for step in first.proof.steps] == ["DEFINE", "QED"]
    assert (last.keyword, after.name) == ("QED", "c")


@given(EXPRESSIONS)
def test_the_text_of_each_span_is_that_expression(expr):
    text = print_expression(expr)
    for node in tree.walk(expression(text)):
        start, end = node.span
        if isinstance(node, tree.Expr) and not isinstance(node, tree.Apply | tree.Lambda):
            margin = " " * (start - text.rfind("\n", 0, start) - 1)
            assert expression(margin + text[start:end]) == node
        assert all(start <= c.span.start < c.span.end <= end for c in tree.children(node))


def test_spans_take_in_only_the_parentheses_of_children():
    source = in_module("LOCAL op == (((a) + (b))) \\* note")
    (unit,) = parse_module(source).units
    assert source[unit.span] == "LOCAL op == (((a) + (b)))"
    assert [source[each.span] for each in tree.walk(unit.body)] == ["(a) + (b)", "a", "b"]


def test_text_around_modules_is_not_read():
    text = (
        "it's \"prose\n---- MODULE A ----\n====\n(* ?\n---- MODULE B ----\n=====\n---- MODULE C --"
    )
    source = Source("A.tla", text)
    assert [module.name for module in parse_modules(source)] == ["A", "B"]
    assert source[parse_modules(source)[1].span] == "---- MODULE B ----\n====="


def test_a_broken_later_module_is_an_error_when_it_is_imported():
    text = "---- MODULE A ----\nEXTENDS B\n====\n---- MODULE B ----\nx == (\n===="
    with pytest.raises(ParseError, match=r"A\.tla:6:1"):
        parse_modules(Source("A.tla", text))


def test_words():
    source = Source("", '[b |-> "x\\"y", (* c *) a |-> IF d THEN 1 ELSE e] \\* f')
    assert words(source, Span(0, len(source.text) - 1)) == ["b", 'x"y', "a", "d", "e"]


@pytest.mark.parametrize(
    ("body", "place", "words"),
    [
        ("x == IF a THEN b\ny == c", (3, 1), "expected `ELSE`, found a definition"),
        ("x == a +\ny == c", (3, 1), "expected an expression"),
        ("x == (a + b\ny == c", (3, 1), "close the `(` of line 2"),
        ("x = 1", (2, 1), "write `x == ...`"),
        ("x == IF a == b THEN 1 ELSE 2", (2, 9), "equality is written `=`"),
        ("x == a + * b", (2, 10), "expected an expression, found `*`"),
        ("x == /\\ a = =\n     /\\ b", (2, 13), "expected an expression, found `=`"),
        ("x == f(= b)", (2, 8), "expected an expression, found `=`"),
        ("x == a != b", (2, 11), "written `#` or `/=`"),
        ("x == (a) != b", (2, 10), "written `#` or `/=`"),
        ("x == a and b", (2, 8), "`and` is written `/\\`"),
        ("x == if a then b else c", (2, 9), "capitals: `IF`"),
        ("x == \\E y in S : y", (2, 11), "written `\\in`"),
        ("x == a \\cupp b", (2, 14), "did you mean `\\cup`?"),
        ("x == 'abc'", (2, 6), "between two plain"),
        ("x == [y \\in S -> 1]", (2, 15), "expected `|->`"),
        ("x == [][Next]", (2, 13), "needs a subscript"),
        ("x == 1\nEXTENDS N", (3, 1), "right after its first line"),
        ("x == 1\n===", (2, 6), "at least four"),
        ("// note", (2, 1), "a comment starts with"),
        ("VARIABLES a b", (2, 13), "a comma may be missing"),
        ("x == a /\\ b \\/ c", (2, 13), "need parentheses"),
        ("x == a = b = c", (2, 12), "need parentheses"),
        ("x == ENABLED a'", (2, 15), "need parentheses"),
        ("x == /\\ (a\n     )", (3, 6), "to the right of its `/\\`"),
        ("x == /\\ a +\n     /\\ b", (3, 6), "expected an expression"),
        ('x == "abc', (2, 6), "not closed"),
        ('x == "a\\qb"', (2, 8), "not an escape"),
        ("x == 1 (* (* *)", (2, 8), "never closed"),
        ("x == a\u00a0+ b", (2, 7), "U+00A0"),
        ("x == {a : b}", (2, 11), "expected a bound"),
        ("x == WF_a", (2, 10), "WF_vars(Next)"),
        ("x == 2 * -1", (2, 10), "TLC cannot read"),
        ("x == f[a \\in S]", (2, 8), "TLC cannot read"),
        ("x == " + "9" * 5000, (2, 6), "limit of 1000 digits"),
        ("THEOREM a\n<1>1. b", (3, 8), "<1> QED"),
        ("THEOREM a\n<2>1. b\n<1> QED", (4, 1), "level 2"),
        ("THEOREM a\n<1> HAVE b OBVIOUS\n<1> QED", (3, 12), "takes no proof"),
    ],
)
def test_errors(body, place, words):
    error = error_of(body)
    assert (error.location.line, error.location.column) == place
    assert words in str(error)


def test_an_error_draws_a_caret():
    assert str(error_of("x == <<a, b}")) == (
        "M.tla:2:12: expected `,` or `>>`, found `}`\n"
        "    x == <<a, b}\n"
        "               ^\n"
        "  fix: close the `<<` of line 2"
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "no `---- MODULE"), ("---- MODULE M ----\nx == 1\n", "closing `====`")],
)
def test_a_missing_first_or_last_line(text, words):
    with pytest.raises(ParseError, match=words):
        parse_module(Source("M.tla", text))
    assert gc.isenabled()


NESTINGS = [
    ("{", "}"),
    ("~", ""),
    ("", " + a"),
    ("", "'"),
    ("f(", ")"),
    ("/\\ ", ""),
    ("IF a THEN b ELSE ", ""),
    ("LET d == ", " IN a"),
    ("[a EXCEPT ![1] = ", "]"),
    ("\\E x \\in S : ", ""),
]


@pytest.mark.parametrize(("before", "after"), NESTINGS)
def test_what_is_within_the_depth_limit_can_be_walked(before, after):
    repeats = (MAX_DEPTH - 5) // (2 if before[:2] in ("LE", "[a") else 1)
    text = before * repeats + "a" + after * repeats
    expr, twin = expression(text), expression(text)
    assert (hash(expr), repr(expr), fingerprint(expr)) == (
        hash(twin),
        repr(twin),
        fingerprint(twin),
    )
    assert expression(print_expression(expr)) == expr
    assert "a" in free_names(expr)


@pytest.mark.parametrize(("before", "after"), [*NESTINGS, ("(", ")")])
@pytest.mark.parametrize("repeats", [1200, 5000])
def test_deeper_nesting_is_refused(before, after, repeats):
    assert f"limit of {MAX_DEPTH} levels" in str(
        error_of(f"x == {before * repeats}a{after * repeats}")
    )


def test_a_text_with_too_many_tokens_is_refused(monkeypatch):
    monkeypatch.setattr(scanner, "MAX_TOKENS", 20)
    assert units("x == a + b")
    assert "past the limit" in str(error_of("x == a" + " + b" * 10))


def test_long_flat_lists_are_not_deep():
    assert len(expression(" /\\ ".join(["a"] * 2000)).items) == 2000


FRAGMENTS = [*FIXED, "a", "b", "1", '"s"', "\n", "\n  ", "<1>", "<2>a", "(*", "*)", "----", "===="]


@given(EXPRESSIONS, st.data())
def test_damaged_text_parses_or_gets_a_located_error(expr, data):
    text = f"THEOREM T == {print_expression(expr)}"
    for _ in range(8):
        at = data.draw(st.integers(0, len(text)))
        inserted = data.draw(st.sampled_from(FRAGMENTS) | st.text(max_size=1))
        source = in_module(text[:at] + inserted + text[at + data.draw(st.integers(0, 3)) :])
        try:
            assert parse_modules(source)[0].name == "M"
        except ParseError as error:
            assert 1 <= error.location.line <= len(source.line_starts)
