from xml.etree import ElementTree

import pytest


def cases(project):
    """The status of each case, once the totals are seen to match."""
    root = ElementTree.parse(project / "out.xml").getroot()
    for element in root, *root:
        assert int(element.get("tests")) == len([*element.iter("testcase")])
        for total, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            assert int(element.get(total)) == len([*element.iter(tag)])
    return {
        case.get("name"): case[0].tag.replace("system-out", "passed")
        for case in root.iter("testcase")
    }


def test_a_case_for_each_action(project, check):
    assert check("", "shelf", "--junit", "out.xml") == 0
    assert cases(project) == {
        "Put": "passed",
        "Take": "passed",
        "Burn": "skipped",
        "the rest of the model": "skipped",
    }


def test_a_case_for_each_operator(project, check):
    assert check("keep", "tools", "--junit", "out.xml") == 1
    found = cases(project)
    assert (found["Keep"], found["Limit"], found["Unbound"]) == ("failure", "passed", "skipped")
    assert (found["First"], found["First (the rest)"]) == ("passed", "skipped")


def test_a_failure_has_its_place_and_trace(project, check, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    check("state", "shelf", "--junit", "out.xml")
    case = ElementTree.parse(project / "out.xml").find(".//testcase[failure]")
    assert (case.get("name"), case.get("file"), case.get("line")) == ("Take", "Shelf.tla", "15")
    assert "3. Take" in case[0].text and "x1b" not in case[0].text


def test_what_the_run_did_not_reach_has_not_passed(project, check):
    check("", "shelf", "--only", "Put", "--junit", "out.xml")
    assert cases(project)["Take"] == "skipped"
    check("unmade", "shelf", "--junit", "out.xml")
    assert "passed" not in cases(project).values()


@pytest.mark.parametrize(("fault", "suite"), [("float", "shelf"), ("", "no such suite")])
def test_an_error_is_an_error(project, check, fault, suite):
    assert check(fault, suite, "--junit", "out.xml") == 2
    assert cases(project)["error"] == "error"
    assert "passed" not in cases(project).values()


@pytest.mark.parametrize("fault", ["hostile value", "hostile exception"])
def test_any_value_stays_text(project, check, fault):
    check(fault, "shelf", "--junit", "out.xml")
    text = ElementTree.parse(project / "out.xml").find(".//failure").text
    assert r"\x1b[2J\x00</pre><img src=x onerror=alert(1)>]]>\ud800" in text
