import pytest

from stubs_support import generate, imported, signatures

HEAD = "EXTENDS Integers, Sequences, FiniteSets\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("F(n) == n > 0", "(n: int) -> bool"),
        ("F(x) == x", "(x: Any) -> Any"),
        ("F(s) == Head(s) + 1", "(s: tuple[int, ...]) -> int"),
        ("F(s) == {x > 0 : x \\in s}", "(s: frozenset[int]) -> frozenset[bool]"),
        ("F(p(_), n) == p(n + 1) /\\ TRUE", "(p: Callable[[int], bool], n: int) -> bool"),
        ('F(b) == IF b THEN "y" ELSE "n"', "(b: bool) -> Literal['n', 'y']"),
        ('F(s) == IF s = "y" THEN s ELSE "n"', "(s: str) -> str"),
        ('F(s) == s \\o "!"', "(s: str) -> str"),
        ("F(n) == <<n + 1, n > 1>>", "(n: int) -> tuple[int, bool]"),
        ("F(n) == [i \\in 1..n |-> i]", "(n: int) -> tuple[int, ...]"),
        ("F(n) == [i \\in 0..n |-> i]", "(n: int) -> Mapping[int, int]"),
        (
            "F(f, k) == [f EXCEPT ![k + 1] = ~@]",
            "(f: Mapping[int, bool], k: int) -> Mapping[int, bool]",
        ),
        ("Id(x) == x\nF(a, b) == Id(a) > 0 /\\ Id(b)", "(a: int, b: bool) -> bool"),
        ("F(x) == x\nG == F(1)", "(x: int) -> Any"),
        ("RECURSIVE F(_)\nF(n) == IF n = 0 THEN 1 ELSE F(n - 1)", "(n: int) -> int"),
        ("RECURSIVE F(_)\nF(x) == F({x})", "(x: frozenset[Any]) -> Any"),
        ("CONSTANT Nil\nG(b) == b = Nil \\/ b\nF(n) == n = Nil \\/ n > 0", "(n: int) -> bool"),
        ("CONSTANT N\nASSUME N \\in Nat\nF == {N}", "() -> frozenset[int]"),
    ],
)
def test_the_text_alone_gives_types(tmp_path, body, expected):
    assert signatures(generate(tmp_path, HEAD + body)[1])["f"] == expected


def test_a_record_is_a_typed_dict_unless_it_must_be_hashable(tmp_path):
    body = """
        Points(card) == card.rank + 1
        Outbox(n) == {[type |-> "Ack", to |-> n + 1], [type |-> "Stop"]}
    """
    code = imported(generate(tmp_path, HEAD + body.replace("    ", ""))[1])
    assert code.Card.__required_keys__ == {"rank"}
    ack = next(each for name, each in vars(code).items() if name.startswith("Ack"))
    assert len({ack(to=1, type="Ack"), ack(to=1, type="Ack")}) == 1


def test_a_bounded_search_is_rounded_off_by_the_text(tmp_path):
    body = """
        EXTENDS Naturals
        VARIABLES n, phase, log
        Init == n = 0 /\\ phase = "early" /\\ log = {[at |-> 0]}
        Tick == n' = n + 1 /\\ UNCHANGED <<phase, log>>
        Turn == n = 1000000 /\\ phase' = "late" /\\ log' = {[why |-> TRUE]} /\\ UNCHANGED n
        Next == Tick \\/ Turn
    """
    _, text = generate(tmp_path, body, tlc=True)
    assert 'phase: Literal["early", "late"]' in text
    assert "why: bool" in text
    assert {"tick", "turn"} <= signatures(text).keys()


def test_what_needs_no_constant_has_its_value_without_a_config(tmp_path):
    body = """
        EXTENDS Naturals
        CONSTANTS N, Rule(_, _)
        ASSUME N > 0
        Sides == 1..6
        Twice == 2 * N
        Alone == {N}
        Judged == Rule(0, 0)
        All == Nat
        Huge == 1..100000
    """
    code = imported(generate(tmp_path, body, tlc=True)[1])
    assert frozenset(range(1, 7)) == code.SIDES
    for function in (code.twice, code.alone, code.judged, code.All, code.huge):
        with pytest.raises(NotImplementedError):
            function()
