"""Mutants of operators, which share runs of TLC."""

from dataclasses import replace

import pytest

from support import module, write
from tlaconform.errors import TlaconformError
from tlaconform.mutation import individual
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.run import mutate
from tlaconform.mutation.selection import Selection
from tlaconform.mutation.threads import Cancellation
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.tlc.link import Link

SPEC = r"""
    EXTENDS Naturals, Sequences
    CONSTANT Nobody
    LOCAL Limit == 10
    Small(n) == n < Limit
    a (+) b == a + b
    RECURSIVE Sum(_)
    Sum(s) == IF s = <<>> THEN 0 ELSE Head(s) (+) Sum(Tail(s))
    power[n \in Nat] == IF n = 0 THEN 1 ELSE 2 * power[n - 1]
    Power(n) == power[n]
    StartsWith(s, x) == s # <<>> /\ Head(s) = x
    Unused == {"down"}
    Pick == CHOOSE word \in {"up", "down"} : TRUE
    Second(s) == s[2]
    Sizes == {7}
    Double(n) == 2 * n
    Unbound(n) == n > 1
    Report(n) == [log |-> 3, owner |-> IF n THEN Nobody ELSE Pick]
"""
CASES = r"""
    EXTENDS Rules
    SmallCases == {<<3>>, <<9>>, <<20>>}
    SumCases == << << <<>> >>, << <<1, 2>> >> >>
    PowerCases == {<<0>>, <<3>>}
    StartsWithCases == {<<>>, <<1>>, <<2>>} \X {1}
    SecondCases == {<< <<4, 5>> >>}
    DoubleCases == {<<n>> : n \in Sizes \cup {1}}
    UnboundCases == {<<1>>}
    ReportCases == {<<TRUE>>, <<FALSE>>}
"""
CODE = """
    PICK = "down"
    def small(n): return n < 10
    def Sum(s): return sum(s)
    def Power(n): return 2**n
    def starts_with(s, x): return s[:1] == (x,)
    def second(s): return s[1]
    def double(n): return 2 * n
    def report(n): return {"log": "anything", "owner": None if n else PICK}
"""


def suite_in(folder, spec=SPEC, cases=CASES, code=CODE, **keys):
    files = {"Rules.tla": module("Rules", spec), "Cases.tla": module("Cases", cases)}
    write(folder, files | {"rules.py": code})
    settings = Settings(spec=folder / "Rules.tla", cases=folder / "Cases.tla")
    return Suite(name="rules", settings=settings, impl="rules.py", root=folder, **keys)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("rules"), {"Cases.cfg": "CONSTANT Nobody = nobody"})
    return suite_in(folder, ignore=("Report.log",), none="nobody", never=("Unbound",))


@pytest.fixture(scope="module")
def result(suite):
    return mutate([suite], suite.root / "marks.toml")


def judgement(result, definition, before, after=""):
    (found,) = (
        each
        for mutant, each in result.judgements.items()
        if (mutant.definition, mutant.before, mutant.after) == (definition, before, after)
    )
    return found


def test_the_survivors_are_the_gaps_in_the_cases_each_with_its_reason(result):
    same, unbound = "no case of Small gives another result", "Unbound is not compared: no function"
    ignored = "it changes only what is not compared of Report"
    moved = (
        "it changes only which cases of Double exist or are defined, and the code agrees on those"
    )
    sizes = f"{moved}; Sizes is not compared: no function"
    assert {(m.definition, m.before, m.after): o.reason for m, o in result.having("survived")} == {
        ("Limit", "10", "11"): same,
        ("Small", "n < Limit", "n <= Limit"): same,
        ("Unused", '"down"', ""): "Unused is not compared: no function",
        ("Pick", '"up"', ""): "no case of Pick or Report gives another result",
        ("Sizes", "7", "8"): sizes,
        ("Sizes", "7", "6"): sizes,
        ("Sizes", "7", ""): sizes,
        ("Unbound", "n > 1", "n >= 1"): unbound,
        ("Unbound", "n > 1", "n <= 1"): unbound,
        ("Unbound", "1", "2"): unbound,
        ("Unbound", "1", "0"): unbound,
        ("Report", "3", "4"): ignored,
        ("Report", "3", "2"): ignored,
    }


def test_a_change_is_followed_through_local_infix_and_recursive_definitions(result):
    assert judgement(result, "Limit", "10", "9").reason == "Small(9): the code gives another result"
    assert judgement(result, "\\oplus", "a + b", "a - b").reason.startswith("Sum(<<1, 2>>)")
    assert judgement(result, "power", "2", "3").reason.startswith("Power(3)")


def test_a_case_that_turns_undefined_catches_but_not_if_all_do(result):
    guard = judgement(result, "StartsWith", "s # <<>>")
    assert (guard.caught_by, guard.reason) == ("undefined", "StartsWith(<<>>, 1) turns undefined")
    nothing = judgement(result, "Second", "2", "3")
    assert (nothing.status, nothing.reason) == ("invalid", "no case of Second can be evaluated")


def test_shared_runs_give_the_verdicts_of_plain_ones(suite, result):
    baseline = Baseline(suite, Cancellation())
    sample = {
        ("Pick", '"up"'),
        ("StartsWith", "s # <<>>"),
    }
    mutations, _ = Selection([baseline]).chosen(())
    chosen = [c for c in mutations if (c.mutant.definition, c.mutant.before) in sample]
    plain = {
        c.mutant: (o.status, o.caught_by)
        for c, o in individual.judge_individually(baseline, chosen, 2)
    }
    assert len(plain) == 3
    assert plain == {
        m: (result.judgements[m].status, result.judgements[m].caught_by) for m in plain
    }


def test_new_cases_catch_a_survivor(suite, tmp_path):
    write(tmp_path, {"Cases.cfg": "CONSTANT Nobody = nobody"})
    stronger = suite_in(tmp_path, cases=CASES.replace("<<20>>", "<<10>>"))
    stronger = replace(stronger, ignore=suite.ignore, none=suite.none, never=suite.never)
    again = mutate([stronger], tmp_path / "marks.toml", only=["Limit", "Small", "Sum", "Starts*"])
    assert again.verdict == "caught"


def test_a_change_behind_an_instance_or_an_assumption_is_judged_by_a_run_of_its_own(tmp_path):
    write(tmp_path, {"Gate.tla": module("Gate", "CONSTANT Key\nOpens(word) == word = Key")})
    spec = """
        Secret == TRUE
        G == INSTANCE Gate WITH Key <- Secret
        Enters(word) == G!Opens(word)
        Ready == TRUE
        ASSUME Ready
    """
    cases = "EXTENDS Rules\nEntersCases == {<<TRUE>>}"
    suite = suite_in(tmp_path, spec, cases, "READY = True\ndef enters(word): return word")
    result = mutate([suite], tmp_path / "marks.toml")
    statuses = {mutant.definition: each.status for mutant, each in result.judgements.items()}
    assert statuses == {"Opens": "caught", "Secret": "caught", "Ready": "invalid"}


def shifts_of_zero(folder, formula, timeout=None):
    """The judgements of the two mutants that put 1, and then -1, for the 0 in a formula.

    It has no junction, since to measure what the cases decide would cost as much as such a mutant.
    """
    spec, cases = f"EXTENDS Integers\nFound(n) == {formula}", "EXTENDS Rules\nFoundCases == {1}"
    suite = suite_in(folder, spec, cases, "def found(n): return True")
    mutations, _ = Selection([Baseline(suite, Cancellation())]).chosen(())
    ids = [each.mutant.id for each in mutations if each.mutant.before == "0"]
    suite = replace(suite, settings=replace(suite.settings, timeout=timeout))
    return mutate([suite], folder / "marks.toml", only=ids).judgements.values()


def test_a_mutant_that_hangs_tlc_is_counted_apart_and_the_others_go_on(tmp_path):
    first, second = shifts_of_zero(
        tmp_path, r"\E a, b \in 1..99999 : a + b + 0 <= 2 * n", timeout=5
    )
    assert (first.status, second.status) == ("timeout", "survived")


def test_a_mutant_that_exhausts_memory_is_counted_apart_too(tmp_path, monkeypatch):
    monkeypatch.setenv("TLACONFORM_JAVA_OPTIONS", "-Xmx32m")
    formula = r"{[b \in 1..9999 |-> a] : a \in 1..(9999 * 0)} = {}"
    first, second = shifts_of_zero(tmp_path, formula)
    assert (first.status, second.status) == ("timeout", "survived")
    assert "memory" in first.reason


def test_a_jvm_that_dies_on_every_mutant_ends_the_run(tmp_path, monkeypatch):
    cases = "EXTENDS Rules\nSameCases == {<<TRUE>>}"
    suite = suite_in(tmp_path, "Same(n) == n = TRUE", cases, "def same(n): return n")
    Baseline(suite, Cancellation())
    Baseline(suite, Cancellation())  # now the spec's own results are cached
    load = Link.load

    def load_and_die(link, *arguments):
        load(link, *arguments)
        link._process._child.process.kill()

    monkeypatch.setattr(Link, "load", load_and_die)
    with pytest.raises(TlaconformError) as raised:
        mutate([suite], tmp_path / "marks.toml")
    assert raised.value.failure.kind == "crash"
