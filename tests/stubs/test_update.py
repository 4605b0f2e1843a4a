import pytest

from stubs_support import assert_clean, filled_in, generate, imported, signatures
from tlaconform.errors import TlaconformError

FIRST = """
    EXTENDS Naturals
    Limit == 5
    Bonus == 1
    Spare == 7
    \\* Twice as much.
    Double(n) == 2 * n
    Fits(n) == n < Limit
    Old(n) == n - 1
    Idle(n) == n + 0
"""
SECOND = """
    EXTENDS Naturals
    Limit == 6
    Bonus == 2
    Spare == 7
    \\* Twice as much, by adding.
    Double(n) == n + n
    Fits(n, slack) == n < Limit + slack
    Idle(n, m) == n + m
    Points(card) == card.rank + 1
"""
MACHINE = """
    EXTENDS Naturals
    VARIABLE x
    Init == x = 0
    Up == x' = x + 1
    Set(n) == x' = n
    Next == Up \\/ \\E n \\in 0..2 : Set(n)
"""


def edit(folder, change):
    file = folder / "m.py"
    before = file.read_text(encoding="utf-8")
    file.write_text(after := change(before), encoding="utf-8")
    assert after != before
    return [line for line in after.splitlines() if line not in before.splitlines()]


def test_a_revision_keeps_every_line_written_by_hand(tmp_path):
    generate(tmp_path, FIRST, tlc=True)

    def by_hand(text):
        text = filled_in(
            text,
            double="# the quick way\nreturn _times(n, 2)  # shifts would do too",
            fits="return n < LIMIT",
            old="return operator.index(n) - 1",
        )
        for old, new in {
            "import annotations\n": "import annotations\n\nimport operator  # mine\n",
            "Double(n) == 2 * n\n": "Double(n) == 2 * n\n\n    A remark of my own.\n",
            "def fits(": "# Ask before changing this.\ndef fits(",
            "BONUS: int = 1": "BONUS: int = 3 - 2",
            "SPARE: int = 7": "SPARE: int = 3 + 4  # a week",
        }.items():
            text = text.replace(old, new)
        return text + "\n\ndef _times(a: int, b: int) -> int:\n    return a * b\n# the end\n"

    written = edit(tmp_path, by_hand)
    update, text = generate(tmp_path, SECOND, tlc=True)

    assert len(written) > 10
    assert [line for line in written if line not in text.splitlines()] == []
    code = imported(text)
    assert (code.LIMIT, code.BONUS, code.double(4), code.old(4)) == (6, 1, 8, 3)
    assert "n + n" in code.double.__doc__
    assert "2 * n" not in code.double.__doc__
    assert signatures(text)["idle"] == "(n: int, m: int) -> int"
    assert signatures(text)["points"] == "(card: Card) -> int"
    assert [note.partition(":")[0] for note in update.notes] == ["BONUS", "fits", "old"]
    assert "# | BONUS: int = 2\n" in text
    assert "# | def fits(n: int, slack: int) -> bool:\n" in text
    assert not generate(tmp_path, SECOND, tlc=True)[0].is_needed
    assert_clean(tmp_path / "m.py")


def test_a_note_goes_once_it_is_settled(tmp_path):
    first, second = "F(a) == ~a\nG(a) == ~a", "F(a, b) == a /\\ b"
    generate(tmp_path, first)
    edit(tmp_path, lambda text: filled_in(text, f="return not a"))
    assert len(generate(tmp_path, second)[0].notes) == 2
    edit(tmp_path, lambda text: text.replace("\ndef f(a: bool)", "\ndef f(a: bool, b: int)"))
    assert "TODO" not in generate(tmp_path, second + "\nG(a) == ~a")[1]


def test_parameters_that_swap_places_are_marked(tmp_path):
    generate(tmp_path, "F(a, b) == a => b")
    edit(tmp_path, lambda text: filled_in(text, f="return b or not a").replace(": bool", ": int"))
    assert generate(tmp_path, "F(b, a) == a => b")[0].notes == [
        "f: the parameters changed in the spec"
    ]


def test_a_body_keeps_the_annotations_that_it_was_written_for(tmp_path):
    generate(tmp_path, "F(t, k) == t[k]")
    edit(tmp_path, lambda text: filled_in(text, f="return t[k]"))
    update, text = generate(tmp_path, "EXTENDS Sequences\nF(t, k) == Tail(t)[k]")
    assert signatures(text)["f"].startswith("(t: Mapping[Any, Any]")
    assert update.notes == ["f: the types changed in the spec"]


def test_a_docstring_that_was_edited_in_the_middle_stays_whole(tmp_path):
    generate(tmp_path, "F(a) == ~a")
    edit(tmp_path, lambda text: text.replace("    F(a) ==", "    Mind this:\n    F(a) =="))
    assert not generate(tmp_path, "F(a) == ~a")[0].is_needed
    docstring = imported(generate(tmp_path, "F(a) == ~~a")[1]).f.__doc__
    assert "Mind this:" in docstring
    assert "F(a) == ~~a" in docstring


def test_types_follow_the_spec_unless_they_were_edited(tmp_path):
    body = "F(card) == ~card.up\nG(pile) == ~pile.full\nH(hand) == ~hand.open"
    generate(tmp_path, body)
    edit(tmp_path, lambda text: text.replace("full: bool", "full: bool  # never empty"))
    revised = (
        "F(card) == card.up /\\ card.red\nG(pile) == pile.full /\\ pile.neat\nH(hand) == ~hand"
    )
    update, text = generate(tmp_path, revised)
    code = imported(text)
    assert code.Card.__required_keys__ == {"up", "red"}
    assert "# never empty" in text
    assert [note.partition(":")[0] for note in update.notes] == ["Pile"]
    assert not hasattr(code, "Hand")


def test_a_record_keeps_its_name_when_a_rival_comes(tmp_path):
    generate(tmp_path, "F(card) == ~card.up")
    code = imported(generate(tmp_path, "E(card) == ~card.red\nF(card) == ~card.up")[1])
    assert code.Card.__required_keys__ == {"up"}


def test_code_that_is_bound_in_another_way_gets_no_stub(tmp_path):
    mine = "from operator import neg as f\n\ng = abs\n\n\nasync def H(n): return n\n"
    (tmp_path / "m.py").write_text(mine)
    update, text = generate(tmp_path, "F(n) == n\nG(n) == n\nH(n) == n")
    assert (update.is_needed, text) == (False, mine)


def test_a_function_of_the_users_keeps_its_docstring_and_is_marked_if_it_cannot_fit(tmp_path):
    mine = 'def f(a):\n    """Mine."""\n    return not a\n'
    (tmp_path / "m.py").write_text(mine)
    assert not generate(tmp_path, "F(a) == ~a")[0].is_needed
    update, text = generate(tmp_path, "F(a, b) == a = b")
    assert text.endswith(mine)
    assert update.notes == ["f: the parameters changed in the spec"]
    assert not generate(tmp_path, "F(a, b) == a = b")[0].is_needed


def test_a_renamed_driver_gets_new_methods(tmp_path):
    generate(tmp_path, MACHINE)
    written = edit(
        tmp_path, lambda text: filled_in(text, up="self.x += 1").replace("MDriver", "Counter")
    )
    revised = MACHINE.replace("Next == Up \\/", "Down == x' = x - 1\n    Next == Down \\/")
    update, text = generate(tmp_path, revised)
    assert all(line in text for line in written)
    assert "MDriver" not in text
    assert "x' = x - 1" in imported(text).Counter.down.__doc__
    assert update.notes == ["up: removed from the spec"]


def test_no_stub_hides_an_inherited_method(tmp_path):
    (tmp_path / "m.py").write_text(
        "class Base:\n    def up(self): ...\n\n\nclass MDriver(Base):\n    def state(self): ...\n"
    )
    own = vars(imported(generate(tmp_path, MACHINE)[1]).MDriver)
    assert "set" in own
    assert "up" not in own


def test_line_ends_encoding_and_tabs_stay(tmp_path):
    mine = "# coding: latin-1\r\n# caf\xe9\r\ndef f(a):\r\n\treturn not a\r\n".encode("latin-1")
    (tmp_path / "m.py").write_bytes(mine)
    content = generate(tmp_path, "F(a) == ~a\nG(a) == ~a")[0].content
    assert all(line in content for line in mine.splitlines(keepends=True))
    assert b"\r\n\traise NotImplementedError\r\n" in content
    assert content.count(b"\n") == content.count(b"\r\n")
    compile(content, "m.py", "exec")


@pytest.mark.parametrize("content", [b"def f(:\n", b"x = '\xff'\n", b"x = 1\0\n"])
def test_a_file_that_does_not_parse_is_left_alone(tmp_path, content):
    (tmp_path / "m.py").write_bytes(content)
    with pytest.raises(TlaconformError, match="left as it is"):
        generate(tmp_path, "F(a) == ~a")
    assert (tmp_path / "m.py").read_bytes() == content


CARDS = """
    Deck == {[rank |-> 1]}
    Hands == {[card |-> [rank |-> 1], open |-> TRUE]}
    Seats == {[seat |-> 1]}
"""
SUITED = CARDS.replace("rank |-> 1", 'rank |-> 1, suit |-> "red"')


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    rank: int", "    rank: int  # aces are low"),
        ("    rank: int", "    rank: int\n\n    def beats(self, other): return True"),
        ("rank=1)})", "rank=0 + 1)})"),
        ("SEATS:", "def _ace(): return DeckItem(1)\nACE = _ace()\nSEATS:"),
    ],
    ids=["a comment", "a method", "an edited constant", "the user's own constant"],
)
def test_the_file_still_imports_when_a_record_gets_a_field(tmp_path, old, new):
    _, clean = generate(tmp_path, CARDS, tlc=True)
    record = type(next(iter(imported(clean).DECK))).__name__
    written = edit(tmp_path, lambda text: text.replace(old, new.replace("DeckItem", record), 1))
    revised = SUITED.replace("seat |-> 1", "seat |-> 2") + 'More == {[rank |-> 2, suit |-> "red"]}'
    update, text = generate(tmp_path, revised, tlc=True)
    assert [seat.seat for seat in imported(text).SEATS] == [2]
    assert [line for line in written if line not in text.splitlines()] == []
    assert {record, "MORE"} <= {note.partition(":")[0] for note in update.notes}
    assert not generate(tmp_path, revised, tlc=True)[0].is_needed


def test_what_was_held_back_comes_once_the_class_is_settled(tmp_path):
    generate(tmp_path, CARDS, tlc=True)
    edit(tmp_path, lambda text: text.replace("    rank: int", "    rank: int  # aces are low"))
    generate(tmp_path, SUITED, tlc=True)
    edit(tmp_path, lambda text: text.replace("are low", 'are low\n    suit: Literal["red"]'))
    update, text = generate(tmp_path, SUITED, tlc=True)
    assert [card.suit for card in imported(text).DECK] == ["red"]
    assert (update.notes, "TODO" in text) == ([], False)


def test_a_comment_that_only_starts_like_a_mark_stays(tmp_path):
    generate(tmp_path, "F(a) == ~a\nG(a) == ~a")
    mine = "# TODO(tlaconform): removed from the spec? Ask.\n# | a | b |\n"
    edit(tmp_path, lambda text: filled_in(text, f="return not a").replace("def ", mine + "def "))
    update, text = generate(tmp_path, "F(a, b) == a = b\nG(a, b) == a = b")
    assert (text.count(mine), update.notes) == (2, ["f: the parameters changed in the spec"])

    below = "# | true | false |\n"
    edit(tmp_path, lambda text: text.replace("\ndef f(", f"\n{below}def f("))
    update, text = generate(tmp_path, "F(a) == ~a\nG(a) == ~a")
    assert (text.count(mine), text.count(below), update.notes) == (2, 1, [])
    assert "def f(a" not in text.replace("\ndef f(a", "")


def test_a_driver_of_the_users_own_gets_the_new_methods(tmp_path):
    mine = "class Counter:\n    def up(self): pass\n    def state(self): return {}\n"
    (tmp_path / "m.py").write_text(mine)
    code = imported(generate(tmp_path, MACHINE)[1])
    assert hasattr(code.Counter, "set")
    assert not hasattr(code, "MDriver")


def test_no_function_hides_a_builtin(tmp_path):
    more = "Max(a) == a\nmin(a) == a\nboth == <<x>>\nvars == <<both>> \\o <<x>>\nPair == <<x, 1>>"
    spec = MACHINE.replace("Naturals", "Naturals, Sequences") + more
    assert {"Max", "min_", "pair"} == vars(imported(generate(tmp_path, spec)[1])).keys() & {
        *("Max", "max", "min", "min_", "both", "vars", "vars_", "pair")
    }
