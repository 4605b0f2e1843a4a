import pytest

from syntax_strategies import units
from tlaconform.syntax.normal import fingerprint, normal_form


def hashed(text):
    return fingerprint(units(text)[0])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("F == a /\\ b /\\ c", "F == /\\ a (* first *)\n     /\\ (b ∧ c)"),
        ("F == a", "F == \\/ a"),
        ("F == a \\cup b # \\hF", "F == (a \\union b) /= 15"),
        ("F(x, G(_)) == G(x)", "F(y, H(_)) == H(y)"),
        ("F == \\A x, y \\in S : x < y", "F == \\A y \\in S, x \\in S : y < x"),
        ("F == {x \\in S : {y : y \\in x} = x}", "F == {u \\in S : {v : v \\in u} = u}"),
        ("F == LET a == 1 b(x) == a + x IN b(a)", "F == LET p == 1 q(y) == p + y IN q(p)"),
        (
            "F == LET RECURSIVE a(_) a(x) == a(x) IN a(1)",
            "F == LET RECURSIVE b(_) b(x) == b(x) IN b(1)",
        ),
        ("f[x \\in S] == G(LAMBDA y : f[y] + x)", "f[a \\in S] == G(LAMBDA b : f[b] + a)"),
        ("THEOREM ASSUME NEW x PROVE x OBVIOUS", "LEMMA ASSUME NEW y PROVE y OMITTED"),
    ],
)
def test_how_it_is_written_does_not_count(one, other):
    assert hashed(one) == hashed(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("F == a /\\ b", "F == b /\\ a"),
        ("F == (a /\\ b) \\/ c", "F == a /\\ (b \\/ c)"),
        ("F == a", 'F == "a"'),
        ("F == 1", 'F == "1"'),
        ("F == a", "LOCAL F == a"),
        ("F(x, y) == x - y", "F(x, y) == y - x"),
        ("F(x) == x", "F(y) == x"),
        ("F(x) == 1", "F(x(_)) == 1"),
        ("F(x) == r.x", "F(y) == r.y"),
        ("F(x) == [x |-> 1]", "F(y) == [y |-> 1]"),
        ("F(x) == I!x", "F(y) == I!y"),
        ("I(x) == INSTANCE M", "I(y) == INSTANCE M"),
        ("F == \\A x, y \\in S : x", "F == \\A <<x, y>> \\in S : x"),
        ("F == \\A x \\in S : \\E y \\in S : x", "F == \\A x \\in S : \\E y \\in S : y"),
        ("F == {x \\in S : x}", "F == {x : x \\in S}"),
        ("F == (a \\X b) \\X c", "F == a \\X b \\X c"),
        ("F == [a]_b", "F == <<a>>_b"),
    ],
)
def test_meaning_counts(one, other):
    assert hashed(one) != hashed(other)


def test_the_form_is_the_one_that_lock_files_were_written_with():
    (unit,) = units(
        "F(a) == IF \\E b \\in {a} : b.c THEN [a EXCEPT ![1].d = @] "
        'ELSE CASE a -> <<"é", [e |-> a[2]]>>'
    )
    assert normal_form(unit) == (
        '(Operator "F" (0) (If (\\E ((SetOf ((#1)))) (FieldAccess (#2) "c")) (Except (#1) '
        '((Update ((Key "" ((Number 1))) (Key "d" ())) (At)))) (Case ((Arm (#1) (TupleOf '
        '((String "\\u00e9") (RecordOf ((Field "e" (Index (#1) ((Number 2)))))))))) null)))'
    )
    assert fingerprint(unit)[:16] == "6b56817a13372fa8"
