"""An operator gets the same cases whichever others are searched, and in whichever process."""

import logging
import os

import pytest

from support import module, run_json, write
from tlaconform.generation import sharing
from tlaconform.generation.cases import evaluate_all_cases
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings

# Each goes through a set of strings that are new to TLC, and stops at the first that fails.
WORDS = """
    EXTENDS Naturals, Sequences
    AreShort(words) == \\A word \\in words : Len(word) < 3 /\\ word # "none"
    HasLong(words, n) == \\E word \\in words : Len(word) > n /\\ word # "none"
    AreAlike(words, like) == \\A word \\in words : Len(word) = Len(like) /\\ word # "none"
    """
CODE = """
    def are_short(words: set[str]): return all(len(word) < 3 for word in words)
    def has_long(words: set[str], n: int): return any(len(w) > n for w in words - {"none"})
    """


def model_in(folder, body=WORDS):
    spec = write(folder, {"Words.tla": module("Words", body)}) / "Words.tla"
    return Model(Settings(spec=spec, cases=spec, auto=True, generate=150, cache=False))


def cases_of(model, **options):
    operators = evaluate_all_cases(model, **options).operators
    return {operator.name: operator.cases for operator in operators if operator.cases}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return model_in(tmp_path_factory.mktemp("words"))


@pytest.fixture(scope="module")
def whole(model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "_searchers_wanted", lambda *_: 0)
        return cases_of(model)


@pytest.fixture
def searcher_goes_first(monkeypatch, caplog):
    """One searcher starts at once, and this process waits for it to do all that it can."""
    deliver = sharing._Searchers.delivery

    def deliver_late(searchers, number):
        for child in searchers._children:
            child.process.wait()
        return deliver(searchers, number)

    monkeypatch.setattr(sharing, "_searchers_wanted", lambda *_: 1)
    monkeypatch.setattr(sharing._Searchers, "delivery", deliver_late)
    caplog.set_level(logging.DEBUG, "tlaconform.generation.generator")
    return lambda: {r.args[0] for r in caplog.records if r.name.endswith("generator")}


def test_one_operator_alone_gets_the_cases_of_the_whole_run(model, whole):
    assert cases_of(model, only="AreAlike") == {"AreAlike": whole["AreAlike"]}


def test_a_searcher_finds_the_same_cases(model, whole, searcher_goes_first):
    assert cases_of(model) == whole
    assert searcher_goes_first() == {"AreShort"}


def test_a_searcher_that_reads_another_spec_leaves_the_work_to_this_process(
    tmp_path, whole, searcher_goes_first
):
    model = model_in(tmp_path)
    model_in(tmp_path, WORDS.replace("> n", "> 40 + n"))
    assert cases_of(model) == whole
    assert searcher_goes_first() == {*whole}


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="the cores are counted otherwise")
@pytest.mark.parametrize(
    ("cores", "spent", "left", "wanted"),
    [(8, 0.1, 30, 0), (8, 0.5, 7, 0), (1, 1, 30, 0), (2, 1, 30, 1), (8, 100, 3, 2), (64, 9, 90, 5)],
)
def test_searchers_start_only_for_long_work_and_spare_cores(
    monkeypatch, cores, spent, left, wanted
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores))
    assert sharing._searchers_wanted(spent, 1, left) == wanted


def test_with_random_results_all_operators_are_searched_in_turn(tmp_path):
    body = "EXTENDS Naturals, TLC\nRoll(n) == RandomElement(0..9) + n\nThrow(n) == Roll(n) > 7"
    model = model_in(tmp_path, body)
    assert cases_of(model, only="Throw") == cases_of(model)


def test_a_run_of_one_operator_is_not_taken_for_the_whole_one(tmp_path):
    write(tmp_path, {"Words.tla": module("Words", WORDS), "words.py": CODE})
    words = ["check", "Words.tla", "--impl=words.py", "--cases=auto", "--generate=30"]

    def checked(*more):
        (suite,) = run_json(tmp_path, *words, *more).json["suites"]
        assert suite["verdict"] == "agree" and "without cases" not in str(suite["not_checked"])
        return {row["name"]: row["total"] for row in suite["coverage"] if row["total"]}

    alone, both = checked("--only=HasLong"), checked()
    assert alone == {"HasLong": both["HasLong"]} and {*both} == {"AreShort", "HasLong"}
