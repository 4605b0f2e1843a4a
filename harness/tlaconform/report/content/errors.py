"""A command that an error kept from having a result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tlaconform.errors import TlaconformError
from tlaconform.report.document import Code, Document, Problem, TestCase, TestSuite

UNFINISHED = "the check could not be finished"


def error_document(error: TlaconformError) -> Document:
    return Document(
        title=UNFINISHED,
        tone="error",
        verdict="Nothing was compared.",
        overview=[Problem(error)],
        tests=lambda: [TestSuite("tlaconform", [*error_cases([error])])],
    )


def error_cases(errors: Sequence[TlaconformError]) -> Iterator[TestCase]:
    for number, error in enumerate(errors, 1):
        name = f"error {number}" if len(errors) > 1 else "error"
        yield TestCase(name, "error", error.message, [Code(str(error))], error.location)
