import json

import pytest

from stubs_support import invoke
from support import module, write
from tlaconform.errors import TlaconformError
from tlaconform.revisions.lock import LockComparison, compare, lock_of, read_lock, write_lock
from tlaconform.syntax.source import Source


def lock(*lines):
    return lock_of(Source("M.tla", "\n".join(["---- MODULE M ----", *lines, "===="])))


def test_every_named_definition_is_locked_with_its_arity():
    locked = lock(
        "CONSTANT S",
        "ASSUME S # {}",
        "INSTANCE Naturals",
        "One == 1",
        "a ++ b == LET inner == a IN inner + b",
        "LOCAL Twice(F(_), x) == F(F(x))",
        "double[n \\in S] == 2 * n",
        "I(n) == INSTANCE Other WITH N <- n",
    )
    assert {name: (each.arity, each.local) for name, each in locked.definitions.items()} == {
        "One": (0, False),
        "++": (2, False),
        "Twice": (2, True),
        "double": (0, False),
        "I": (1, False),
    }


def test_layout_order_and_bound_names_leave_the_file_as_it_was(tmp_path):
    write_lock(tmp_path / "one", lock("A(x) == x \\cup {1}", "B == 2"))
    write_lock(tmp_path / "two", lock("B == (2) \\* two", "A(y) ==", "   y \\union {1}"))
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("INSTANCE Rate WITH K <- 1", "INSTANCE Rate WITH K <- 2"),
        ("EXTENDS Old", "EXTENDS New"),
        ("ASSUME N > 0", "ASSUME N > 1"),
        ("A == (p /\\ q) /\\ r B == A!1", "A == p /\\ (q /\\ r) B == A!1"),
        (
            'A == "b" B == CHOOSE s \\in {"a", "b"} : TRUE',
            'B == CHOOSE s \\in {"a", "b"} : TRUE A == "b"',
        ),
    ],
)
def test_a_module_whose_definitions_only_read_the_same_does_not_match(tmp_path, old, new):
    write_lock(tmp_path / "lock.json", lock(old))
    for text, matches in (old, True), (new, False):
        write(tmp_path, {"M.tla": module("M", text)})
        said = invoke(tmp_path, "lock", "M.tla", "--against", "lock.json").output
        assert ("It matches" in said) == matches, said


def test_each_kind_of_difference_is_told_apart():
    old = lock("Same == 1", "Body == 1", "Hidden == 1", "Arity(x) == 1", "Gone == 1")
    new = lock(
        "Same == 1", "Body == 2", "LOCAL Hidden == 1", "Arity == 1", "New == 1", "LOCAL Own == 1"
    )
    assert compare(old, new) == LockComparison(
        same=["Same"],
        rewritten=["Body", "Hidden"],
        other_arity=["Arity"],
        missing=["Gone"],
        added=["New"],
        added_local=["Own"],
    )


def test_a_lock_reads_back_and_holds_no_text_of_the_module(tmp_path):
    locked = lock('Greeting(name) == <<"hello", name>>')
    write_lock(tmp_path / "lock.json", locked)
    assert read_lock(tmp_path / "lock.json") == locked
    assert "hello" not in (tmp_path / "lock.json").read_text()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not valid JSON"),
        ('{"format": 1, "module": "M", "defin', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not a lock file"),
        ('{"format": 1, "suites": []}', "not a lock file"),
        ('{"format": 2}', "has format 2"),
        (json.dumps({"format": 1, "module": "M", "definitions": {"A": {"arity": "1"}}}), "'A'"),
    ],
    ids=["empty", "cut", "deep", "list", "other", "newer", "entry"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, complaint):
    (tmp_path / "lock.json").write_text(text)
    with pytest.raises(TlaconformError, match=complaint) as caught:
        read_lock(tmp_path / "lock.json")
    assert "tlaconform lock" in caught.value.fix
