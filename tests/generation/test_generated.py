"""Generated cases find planted faults, and leave correct code alone."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import pytest
from pydantic import Field

import tlaconform
from models import SPECS
from support import module, run, run_json, write

DEPOT = SPECS / "Depot.tla"


@dataclass(frozen=True)
class Van:
    stage: str
    waiting: frozenset[str]
    loaded: tuple[str, ...]
    colour: int


class Depot:
    def fee(self, weight, zone):
        return 9 if zone == "far" and weight > 1500 else 4 * (weight != 0)

    def holder(self, parcel, owners):
        return owners[parcel["id"]]["name"]

    def moves(self, before: Van, after: Van, id: str):
        moved = replace(before, waiting=before.waiting - {id}, loaded=(*before.loaded, id))
        return before.stage == "Open" and id in before.waiting and after == moved

    def reorders(self, queue: list[int], other: list[int]):
        return len(set(queue)) == len(queue) >= 7 and sorted(queue) == sorted(other)

    def all_pass(self, ids: set[str], passes: Callable[[str], bool]):
        return all(map(passes, ids))

    def twice(self, f, n):
        return f(f(n + 1))

    def is_full(self, shelf: list[int]):
        return min(shelf) > 0

    def placed(self, shelf: list[int], slot: int):
        shelf[slot - 1] = len(shelf)
        return shelf

    def factorial(self, n):
        return math.factorial(n)

    def triangle(self, n):
        return n and n + self.triangle(n - 1)


class Faulty(Depot):
    def fee(self, weight, zone):
        return super().fee(weight + (weight == 1500), zone)

    def moves(self, before: Van, after: Van, id: str):
        return super().moves(before, replace(after, colour=before.colour), id)

    def reorders(self, queue: list[int], other: list[int]):
        return super().reorders(queue, other) and queue == other

    def all_pass(self, ids: set[str], passes: Callable[[str], bool]):
        return not ids or any(map(passes, ids))

    def twice(self, f, n):
        return f(f(n))

    def is_full(self, shelf: list[int]):
        return min(shelf[:3]) > 0


def check(code, spec=DEPOT, **options):
    return tlaconform.check(spec, impl=code, **{"cases": "auto"} | options)["suites"][0]


def by_name(entries, key):
    return {each[key]: each for each in entries}


@pytest.fixture(scope="module")
def mismatches():
    return by_name(check(Faulty)["mismatches"], "action")


def test_correct_code_agrees_and_every_part_is_decided():
    suite = check(Depot)
    assert (suite["verdict"], suite["extent"], suite["exhaustive"]) == ("agree", "sampled", False)
    rows = by_name(suite["coverage"], "name")
    assert [name for name, row in rows.items() if not row["covered"]] == ["Items"]
    assert rows["Items"]["function"] is None
    assert rows["Factorial"]["total"] == 13  # all other numbers overflow, or never end


def test_each_planted_fault_is_found_and_shrunk(mismatches):
    assert {*mismatches} == {"Fee", "Moves", "Reorders", "AllPass", "Twice", "IsFull"}
    assert mismatches["Fee"]["args"] == [1500, "far"]
    assert mismatches["IsFull"]["args"] == [[1, 1, 1, 0]]
    before, after, id_ = mismatches["Moves"]["args"]
    assert (before["waiting"], before["loaded"], after["loaded"]) == ([id_], [], [id_])
    assert {before["colour"], after["colour"]} == {0, 1}
    assert [*map(len, mismatches["Reorders"]["args"])] == [7, 7]
    assert len(mismatches["AllPass"]["args"][0]) == 2
    assert all(each["why"] for each in mismatches.values())


def test_the_printed_cases_fail_again_in_a_cases_module(mismatches, tmp_path):
    text = "\n".join(["EXTENDS Depot", *(each["case"] for each in mismatches.values())])
    write(tmp_path, {"Kept.tla": module("Kept", text)})
    suite = check(Faulty, cases=tmp_path / "Kept.tla")
    assert suite["checked"] == 6
    again = by_name(suite["mismatches"], "action")
    assert {n: e["args"] for n, e in again.items()} == {n: e["args"] for n, e in mismatches.items()}


SMALL = """
    EXTENDS Naturals, Sequences
    Take(stock, item) == IF item \\in DOMAIN stock /\\ stock[item] > 0 THEN stock[item] - 1 ELSE 0
    Largest(sorted) == sorted[Len(sorted)]
    """


@pytest.fixture
def small(tmp_path):
    return write(tmp_path, {"Small.tla": module("Small", SMALL)}) / "Small.tla"


def test_a_seed_fixes_the_cases_of_a_trace_which_replays_without_the_spec(small):
    folder, words = small.parent, ["trace", "Small.tla", "--cases=auto", "--no-cache"]
    code = "def take(stock: dict[str, int], item: str):\n    return stock.get(item, 1) - 1\n"
    write(folder, {"small.py": code})
    for name, seed, hashing in ("a", 0, "1"), ("b", 0, "2"), ("c", 1, "1"):
        options = ["--impl=small.py", "--generate=200", f"--seed={seed}", f"-o{name}.json"]
        run(folder, *words, *options, env={"PYTHONHASHSEED": hashing})
    first, second, other = (json.loads((folder / f"{e}.json").read_bytes()) for e in "abc")
    assert first == second and first["values"] != other["values"]
    assert (first["format"], first["operators"][0]["generated"]) == (3, 200)
    small.unlink()
    done = run_json(folder, "replay", "a.json", "--impl=small.py")
    (mismatch,) = done.json["suites"][0]["mismatches"]
    assert (done.returncode, mismatch["action"], mismatch["expected"]) == (1, "Take", 0)
    assert mismatch["actual"] == mismatch["args"][0][mismatch["args"][1]] - 1


def test_generated_cases_are_added_to_written_ones(small):
    class Code:
        def take(self, stock, item):
            return stock.get(item, 1) - 1

    cases = 'EXTENDS Small\nTakeCases == {<<[pen |-> 2], "pen">>}'
    written = write(small.parent, {"Few.tla": module("Few", cases)}) / "Few.tla"
    assert check(Code, small, cases=written)["verdict"] == "agree"
    suite = check(Code, small, cases=written, generate=30)
    row = suite["coverage"][0]
    assert (suite["verdict"], row["total"] + row["undefined"], row["generated"]) == (
        "disagree",
        31,
        30,
    )


def test_a_domain_keeps_out_what_the_code_need_not_take(small):
    class Code:
        def largest(self, sorted: list[int]):
            return max(sorted)

    assert check(Code, small)["mismatches"][0]["args"] == [[1, 0]]
    ascending = "{s \\in Seq(0..9) : \\A i \\in 2..Len(s) : s[i - 1] <= s[i]}"
    suite = check(Code, small, domains={"Largest.sorted": ascending, "sorted": "{<<1, 0>>}"})
    assert suite["verdict"] == "agree" and suite["checked"] > 50


def test_small_domains_are_tried_whole(small):
    seen = []

    class Code:
        def take(self, stock, item):
            seen.append((stock["pen"], item))
            return max(stock.get(item, 0) - 1, 0)

    check(Code, small, domains={"stock": "[pen : 0..199]", "item": '{"pen", "ink"}'})
    assert sorted(seen) == [(count, item) for count in range(200) for item in ("ink", "pen")]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('stok = "{1}"', "stok, no operator has such a parameter.*did you mean stock"),
        ('item = "{1,"', "item, .*write a TLA\\+ set"),
        ('item = "{pen}"', "the spec does not define pen"),
        ('item = "-1..1"', "the spec does not define negative numbers"),
        ('item = "3"', "there is no element to choose"),
        ('item = "{Head(<<>>)}"', "TLC cannot evaluate the expression"),
    ],
)
def test_a_bad_domain_is_an_error_at_its_place(small, entry, message):
    suite = '[tool.tlaconform.suites.s]\nspec = "Small.tla"\ncases = "auto"\nimpl = "small.py"\n'
    files = {"pyproject.toml": f"{suite}domains.{entry}", "small.py": "def take(a, b): return 0"}
    done = run(write(small.parent, files), "check")
    assert done.returncode == 2
    assert re.search(f"pyproject.toml:5: in the domain .*{message}", done.stderr, re.S)


def test_a_case_outside_the_annotations_is_not_held_against_the_code(tmp_path):
    @dataclass
    class Span:
        low: int
        high: int

        def __post_init__(self):
            assert self.low <= self.high

    class Code:
        def width(self, span: Span):
            return len(range(span.low, span.high))

        def double(self, n: Annotated[int, Field(ge=0)]):
            return 2 * abs(n)

        def same(self, x: complex):
            return 0

    body = "EXTENDS Integers\nWidth(s) == s.high - s.low\nDouble(n) == 2 * n\nSame(x) == x"
    suite = check(Code, write(tmp_path, {"M.tla": module("M", body)}) / "M.tla")
    width, double, same = suite["coverage"]
    assert not suite["mismatches"] and double["covered"]
    assert width["outside_annotations"] and width["checked"] and not width["covered"]
    assert same["checked"] == 0 and suite["verdict"] == "error"
    assert [each["message"] for each in suite["errors"]] == [
        "no generated case of Same fits the annotations of same()"
    ]


def test_enums_and_none_stand_for_the_model_values(tmp_path):
    code = """
        import enum

        Node = enum.Enum("Node", {"ONE": "n1", "TWO": "n2"})

        def winner(votes: dict[Node, Node | None]):
            return next((each for each in Node if [*votes.values()].count(each) >= 1), None)
        """
    body = """
        CONSTANTS Nodes, Nobody
        Won(votes, n) == \\A voter \\in Nodes : votes[voter] = n
        Winner(votes) == IF \\E n \\in Nodes : Won(votes, n)
                         THEN CHOOSE n \\in Nodes : Won(votes, n) ELSE Nobody
        """
    config = "CONSTANTS Nodes = {n1, n2} Nobody = Nobody"
    write(tmp_path, {"M.tla": module("M", body), "M.cfg": config, "m.py": code})
    done = run_json(tmp_path, "check", "M.tla", "--impl=m.py", "--cases=auto", "--none=Nobody")
    (suite,) = done.json["suites"]
    assert (suite["checked"], sum(each["count"] for each in suite["mismatches"])) == (9, 6)
    assert "\\* needs EXTENDS TLC and the model values n1, n2" in done.stdout


MACHINE = """
    EXTENDS Naturals
    VARIABLE seats
    Init == seats = {}
    Next == \\E seat \\in 1..3 : seats' = seats \\cup {seat}
    IsFull == seats = 1..3
    IsFree(seat) == seat \\in 1..3 /\\ seat \\notin seats
    """


@pytest.mark.parametrize(("cases", "calls"), [("auto", None), ("Some.tla", 16)])
def test_operators_that_read_variables_are_compared_on_the_states(tmp_path, cases, calls):
    code = """
        def is_full(*, state):
            return len(state["seats"]) >= 2

        def is_free(seat: int, *, state):
            return 1 <= seat <= 3 and seat not in state["seats"]
        """
    files = {"M.tla": module("M", MACHINE), "M.cfg": "INIT Init NEXT Next", "m.py": code}
    write(tmp_path, files | {"Some.tla": module("Some", "EXTENDS M\nIsFreeCases == {0, 1}")})
    done = run_json(tmp_path, "check", "M.tla", "--impl=m.py", "--cases", cases, "--repro=tests")
    (suite,) = done.json["suites"]
    full, free = suite["coverage"]
    assert (full["checked"], full["failed"], free["failed"]) == (8, 3, 0)
    assert free["covered"] and calls in (None, free["checked"])
    (mismatch,) = suite["mismatches"]
    assert mismatch["args"] == [{"seats": [1, 2]}] and mismatch["why"][-1]["text"]
    (repro,) = (tmp_path / "tests").glob("test_*.py")
    test = {"__file__": str(repro)}
    exec(repro.read_text(encoding="utf-8"), test)
    with pytest.raises(pytest.fail.Exception, match="the spec gives another result"):
        test["test_is_full"]()


def test_mutate_takes_generated_cases(small):
    code = "def take(stock: dict[str, int], item: str):\n    return max(stock.get(item, 0) - 1, 0)"
    words = ["Small.tla", "--impl=small.py", "--cases=auto", "--only=Take"]
    done = run_json(write(small.parent, {"small.py": code}), "mutate", *words)
    survivors = [e["after"] for e in done.json["mutants"] if e["status"] != "caught"]
    assert len(done.json["mutants"]) > 10 and survivors == ["1"]  # stock[item] > 1 means the same


def test_code_without_annotations_gets_values_of_the_types_that_the_spec_suggests(tmp_path):
    class Code:
        def merged(self, mine, yours):
            return {node: max(mine[node], yours[node]) for node in mine}

        def level(self, stock, item):
            return stock.get(item, 0)

        def rotated(self, ring):
            return {at: ring[(at + 1) % len(ring)] for at in ring}

        def swapped(self, row, i, j):
            return [row[{i: j, j: i}.get(at, at) - 1] for at in range(1, len(row) + 1)]

        def ends(self, edges: frozenset[tuple[str, ...]]):
            return {end for one, other in edges for end in (one, other)}

        def total(self, bag: dict[str, int]):
            return sum(len(range(count)) for count in bag.values())

        def value(self, term):
            is_leaf = term["tag"] == "number"
            return (
                term["number"] if is_leaf else self.value(term["left"]) - self.value(term["right"])
            )

    body = """
        EXTENDS Integers, Bags
        Merged(a, b) == [n \\in {"x1", "x2"} |-> IF a[n] > b[n] THEN a[n] ELSE b[n]]
        Level(stock, item) == IF item \\in DOMAIN stock THEN stock[item] + 0 ELSE 0
        Rotated(ring) == [at \\in 0..3 |-> ring[(at + 1) % 4]]
        Swapped(row, i, j) == [row EXCEPT ![i] = row[j], ![j] = row[i]]
        Ends(edges) == {edge[1] : edge \\in edges} \\cup {edge[2] : edge \\in edges}
        Total(bag) == BagCardinality(bag)
        RECURSIVE Value(_)
        Value(term) == CASE term.tag = "number" -> term.number
                         [] term.tag = "minus" -> Value(term.left) - Value(term.right)
        """
    suite = check(Code, write(tmp_path, {"M.tla": module("M", body)}) / "M.tla")
    assert suite["verdict"] == "agree"
    assert [row["covered"] for row in suite["coverage"]] == [True] * 7


def test_a_bound_is_tried_in_each_branch_that_gives_it(tmp_path):
    class Code:
        def is_last(self, month: int, day: int):
            return day >= (31, 28, 31, 30, 31, 30, 31, 31, 31)[month - 1]

        def can_pay(self, funds: int, amount: int):
            return funds >= amount

    body = """
        EXTENDS Naturals
        IsLast(month, day) == day >= <<31, 28, 31, 30, 31, 30, 31, 31, 30>>[month]
        CanPay(funds, amount) == funds >= amount + (IF amount > 5000 THEN 1 ELSE 0)
        """
    suite = check(Code, write(tmp_path, {"M.tla": module("M", body)}) / "M.tla")
    found = {each["action"]: each["args"] for each in suite["mismatches"]}
    assert found == {"IsLast": [9, 30], "CanPay": [5001, 5001]}


def test_instances_labels_and_selectors_mean_what_they_do_without_instrumentation(tmp_path):
    class Code:
        def first(self, row: list[int]):
            return row[0] if row else 0

        def inside(self, n: int):
            return 2 < n < 9

        def above(self, n: int):
            return n > 2

        def labelled(self, n: int):
            return n in (4, 5)

    body = """
        EXTENDS Naturals
        S == INSTANCE Sequences
        First(row) == IF S!Len(row) > 0 THEN S!Head(row) ELSE 0
        Inside(n) == n > 2 /\\ n < 9
        Above(n) == Inside(n)!1
        Labelled(n) == \\/ four :: n = 4
                       \\/ five :: LET f[k \\in Nat] == IF k = 0 THEN n ELSE f[k - 1] IN f[2] = 5
        """
    suite = check(Code, write(tmp_path, {"M.tla": module("M", body)}) / "M.tla")
    assert suite["verdict"] == "agree"
    assert [row["covered"] for row in suite["coverage"]] == [True, False, False, True]
    assert suite["notices"] == [
        "`!` keeps what the cases decide from being measured in Inside, Above"
    ]
