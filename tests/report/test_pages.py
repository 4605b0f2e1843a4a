"""What the pages hold, for each command and at any size."""

import html
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tlaconform.checking.results import SuiteResult
from tlaconform.cli import main
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.suite import Suite
from tlaconform.report.content.suites import suites_document
from tlaconform.report.html.marks import marked
from tlaconform.report.html.pages import page
from tlaconform.statespace.calls import Call, Frame, Step
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin
from tlaconform.values.compare import differences
from tlaconform.values.read import read_value


def text_of(markup):
    """The page as one line of text, with «» around what is marked."""
    body = re.sub(r"(?s)<(style|script)>.*?</\1>", "", markup)
    body = body.replace("<mark>", "«").replace("</mark>", "»")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def written():
    return text_of(Path("out.html").read_text("utf-8"))


@pytest.mark.parametrize(
    ("value", "other", "expected"),
    [
        ("[a |-> 1, b |-> <<2, 3>>]", "[a |-> 1, b |-> <<2, 4>>]", "[a |-> 1, b |-> <<2, «3»>>]"),
        ("<<1, 2, 3>>", "<<1, 3>>", "<<1, «2», 3>>"),
        ("{1, 2}", "{2, 3}", "{«1», 2}"),
        ("(0 :> 1 @@ 2 :> 1)", "(0 :> 1)", "(0 :> 1 @@ «2 :> 1»)"),
        ("{1}", "<<1>>", "«{1}»"),
        ("1..500", "1..499", "{..., «500»}"),
    ],
)
def test_marks_only_what_differs(value, other, expected):
    pieces = marked(read_value(value), read_value(other), 60)
    assert "".join(f"«{text}»" if mark else text for text, mark in pieces) == expected


@pytest.mark.parametrize(
    ("suite", "fault", "expected"),
    [
        ("shelf", "init", "Init : the code starts in another state"),
        ("shelf", "unmade", "The code raises OSError: no shelf"),
        ("shelf", "exception", "The code raises ValueError: stuck Field Before After, in the spec"),
        ("shelf", "close", "In close(), after this: OSError: books are left"),
        ("shelf", "accepted", "the code must refuse it and keep its state"),
        ("shelf", "changed", "lent «Nothing» «b1»"),
        ("shelf", "float", "The check could not be finished"),
        ("restored", "restore", "restore() took the place of all of them"),
        ("dice", "roll", "Some other results that the spec allows"),
        ("dice", "score", "bias not compared"),
        ("dice", "tip", "State graph around the failure"),
        ("tools", "first", "items <<7, 8>> What the spec gives Field Spec result 7"),
        ("tools", "describe", "result.all {«[rank |-> 1, up |-> TRUE]»,"),
    ],
)
def test_each_kind_of_mismatch(check, suite, fault, expected):
    check(fault, suite, "--html", "out.html")
    assert expected in written()


def test_diff(project):
    old = project / "old" / "Shelf.tla"
    old.parent.mkdir()
    old.write_text(
        (project / "Shelf.tla").read_text().replace("lent' = Head(shelf).book", "lent' = lent")
    )
    assert main(["diff", str(old), "Shelf.tla", "--config", "Shelf.cfg", "--html", "out.html"]) == 1
    for expected in "changes behaviour", "lent' = «Head(shelf).book»", "Field Before Old New":
        assert expected in written()


def test_mutate(project):
    (project / "tools.py").write_text("def first(items): return items[0]\n")
    (project / "Tools.tla").write_text(
        (project / "Tools.tla").read_text().replace("== Head(items)", "== Head(items) + 0")
    )
    reports = ["--html", "out.html", "--junit", "out.xml"]
    lacking = [f"--never={name}" for name in ("Keep", "Owner", "Describe", "Echo")]
    assert main(["mutate", "tools", "--only", "First", *lacking, *reports]) == 1
    assert re.search("The suites miss .* Survived .* First .* After .*«-»", written())
    root = ElementTree.parse("out.xml").getroot()
    assert 0 < int(root.get("failures")) < int(root.get("tests"))


def test_validate(project):
    (project / "log").write_text('{"action": "Put", "args": ["b1"], "state": {"lent": "b2"}}\n')
    assert main(["validate", "log", "Shelf.tla", "--html", "out.html", "--junit", "out.xml"]) == 1
    assert "The spec does not allow this run" in written() and "lent «Nothing»" in written()
    assert ElementTree.parse("out.xml").find(".//testcase[failure]").get("line") == "1"


def test_a_recording_claims_no_agreement(project):
    assert main(["trace", "shelf", "-o", "trace.json", "--html", "out.html"]) == 0
    assert "25 states, 48 transitions" in written() and "agree" not in written()


@pytest.fixture(scope="module")
def large():
    """400,000 transitions that all fail, in 500 ways, with long traces and huge values."""
    builder = Builder(graph := Graph(Origin("Large", "a test"), ("n", "blob")))
    blobs = [tuple(f"<{at}&{kind}>" for at in range(5000)) for kind in "ab"]
    numbers = [*map(builder.value, blobs)]
    calls = [builder.call(Call((Frame("Go", (at,)),))) for at in range(8)]
    for n in range(50_000):
        builder.state((builder.value(n), numbers[n % 2]))
    for n in range(50_000):
        builder.expand(n, [(call, (n + call + 1) % 50_000) for call in calls])
    builder.start(0)
    trace = tuple(Step("Go", (0,), "go", state=graph.valuation(n)) for n in range(1, 1001))
    mismatch = Mismatch(
        kind="state",
        action="Go",
        differences=tuple(differences(*blobs, "blob")),
        allowed=(trace[-1].state,),
        actual={"n": 1000, "blob": blobs[1]},
        traceback="<" * 100_000,
        initial=graph.valuation(0),
        trace=trace,
    )
    return SuiteResult(
        suite=Suite(name="large", settings=None, impl="large"),
        behaviour=graph,
        transitions=400_000,
        mismatches=[mismatch] * 500,
        failed_edges=frozenset(range(400_000)),
    )


def test_a_large_run_stays_small_and_keeps_the_failure(large):
    markup = page(suites_document([large, replace(large, mismatches=large.mismatches[:1])]))
    assert len(markup.encode()) < 5_000_000
    assert 'class="edge fails trace' in markup
    for expected in "Step 1000", "steps left out", "around the failure", "To keep this page small":
        assert expected in text_of(markup)
