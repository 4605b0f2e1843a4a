"""A report says which conjuncts and branches the written cases leave undecided."""

import html
import re

import pytest

from support import module, run_json, write

RULES = """
    EXTENDS Naturals
    LOCAL Small(n) == /\\ n < 100
                      /\\ n # 13
    InRange(n) ==
        /\\ n >= 2
        /\\ n <= 9
        /\\ n > 0
    Either(a, b) == a \\/ b
    Grade(n) == CASE n < 5 -> "low"
                  [] n < 8 -> "middle"
                  [] OTHER -> "high"
    Never(n) == n = 77
    Tenth(n) == 10 \\div n
    Lucky(n) == Small(n)
    Whole(n) == n > 0 => n < 5
    """
CASES = """
    EXTENDS Rules
    InRangeCases == {0, 1, 5}
    EitherCases == {<<TRUE, FALSE>>, <<TRUE, TRUE>>, <<FALSE, FALSE>>}
    GradeCases == {1, 9}
    NeverCases == 1..3
    TenthCases == <<0, "a", 5>>
    LuckyCases == {1, 13}
    WholeCases == {<<0>>, <<1>>, <<5>>}
    """
CODE = """
    def in_range(n): return 2 <= n <= 9
    def either(a, b): return a or b
    def grade(n): return "low" if n < 5 else "high"
    def never(n): return False
    def tenth(n): return 10 // n
    def lucky(n): return n != 13
    def whole(n): return n < 5
    """


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    files = {"Rules.tla": module("Rules", RULES), "Cases.tla": module("Cases", CASES), "r.py": CODE}
    folder = write(tmp_path_factory.mktemp("rules"), files)
    options = "--cases=Cases.tla", "--impl=r.py", "--html=r.html", "--full"
    done = run_json(folder, "check", "Rules.tla", *options)
    done.page = (folder / "r.html").read_text(encoding="utf-8")
    return done


def test_each_undecided_part_is_named_by_its_line(done):
    rows = done.json["suites"][0]["coverage"]
    assert [(row["name"], e["kind"], e["line"]) for row in rows for e in row["undecided"]] == [
        ("InRange", "conjunct", 7),
        ("InRange", "conjunct", 8),
        ("Either", "disjunct", 9),
        ("Grade", "branch", 11),
        ("Lucky", "conjunct", 3),
    ]
    assert "InRange: Rules.tla:7: no case is decided by the conjunct n <= 9" in done.stdout


def test_a_thin_operator_is_not_presented_as_covered(done):
    rows = done.json["suites"][0]["coverage"]
    assert done.returncode == 0 and [row["name"] for row in rows if row["covered"]] == ["Whole"]
    assert "operators that were only ever FALSE: Never\n" in done.stdout
    assert "operators that are mostly undefined on their cases: Tenth\n" in done.stdout
    assert "7 operators, 6 of them not covered" in done.stdout


def test_the_page_marks_those_parts_in_the_source(done):
    marked = map(html.unescape, re.findall("<mark>(.*?)</mark>", done.page))
    assert [*marked] == ["n <= 9", "n > 0", "b", '"middle"', "n < 100"]
