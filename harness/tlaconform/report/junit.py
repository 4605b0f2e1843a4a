"""A document's test cases as JUnit XML."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from xml.etree import ElementTree as xml

from tlaconform.report.document import Document, TestCase, TestStatus
from tlaconform.report.terminal import as_text
from tlaconform.report.text import printable

_LONGEST = 100_000
_TOTALS: dict[str, TestStatus] = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(document: Document) -> str:
    suites = [*document.tests()]
    everything = [case for suite in suites for case in suite.cases]
    seconds = sum(suite.seconds for suite in suites)
    root = xml.Element("testsuites", {"name": "tlaconform"} | _totals(everything, seconds))
    for suite in suites:
        element = _add(root, "testsuite", name=suite.name, **_totals(suite.cases, suite.seconds))
        for case in suite.cases:
            _add_case(element, suite.name, case)
        _add(element, "system-out", as_text(suite.output))
    xml.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml.tostring(root, encoding="unicode")}\n'


def _add_case(parent: xml.Element, suite: str, case: TestCase) -> None:
    element = _add(parent, "testcase", classname=suite, name=case.name, time="0")
    if case.location:
        element.set("file", printable(case.location.file))
        element.set("line", str(case.location.line or 1))
    if case.status == "passed":
        _add(element, "system-out", as_text(case.blocks) or case.message)
    else:
        _add(element, case.status, as_text(case.blocks), message=case.message)


def _totals(cases: Iterable[TestCase], seconds: float) -> dict[str, str]:
    counts = Counter(case.status for case in cases)
    totals = {name: str(counts[status]) for name, status in _TOTALS.items()}
    return {"tests": str(counts.total()), **totals, "time": f"{seconds:.3f}"}


def _add(parent: xml.Element, tag: str, text: str = "", /, **attributes: str) -> xml.Element:
    """XML has no way to write most control characters, so they become escapes."""
    safe = {name: printable(value[:_LONGEST]) for name, value in attributes.items()}
    element = xml.SubElement(parent, tag, safe)
    element.text = printable(text[:_LONGEST]) or None
    return element
