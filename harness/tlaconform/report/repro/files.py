"""The test files: their names, their text, and telling ours from the user's."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.files import MEGABYTE, read_text, write_atomically
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report import wording
from tlaconform.report.repro.program import Program
from tlaconform.report.states import assignments
from tlaconform.report.text import printable
from tlaconform.values.names import snake_case
from tlaconform.values.python_source import WIDTH, quoted

FORMAT = 1
ATTEMPTS = 50
_MARK = (
    f"# Written by tlaconform --repro (format {FORMAT}, {{}}). Once edited, it is never replaced."
)
_DECORATORS = {"attempts": [f"@attempts({ATTEMPTS})"], "every_crash": ["@every_crash"]}
_IMPORTS = {"suppress": "from contextlib import suppress", "Path": "from pathlib import Path"}


def write_repros(folder: Path, results: Sequence[SuiteResult]) -> list[Path]:
    """Write a test file for each mismatch. Files of earlier runs stay, as regression tests."""
    written: list[Path] = []
    for result in results:
        for mismatch in () if result.suite.logs else result.mismatches:  # a log repeats itself
            name = f"test_{_words(result.name)}_{_words(mismatch.action)}_{_id(result, mismatch)}"
            names = (name + (f"_{n}" if n > 1 else "") + ".py" for n in itertools.count(1))
            paths = (folder / each for each in names)
            path = next(each for each in paths if each not in written and _is_free(each))
            text = _text(result, mismatch, _root(result.suite.root, folder))
            if _our_text(path) != text:  # a save would start `--watch` again
                write_atomically(path, f"{_MARK.format(_digest(text))}\n{text}")
            written.append(path)
    return written


def _text(result: SuiteResult, mismatch: Mismatch, root: str) -> str:
    program = Program(result, mismatch)
    statements = [(0, program.opening(root)), *program.statements]
    openers = " ".join(each.opener.partition('"')[0] for _, each in statements) + f" {root}"
    body = [line for depth, each in statements for line in each.lines(depth + 1)]
    body += ["\n", *program.constants.lines()] if program.constants else []
    repetition = "every_crash" if program.has_crashes else "attempts" * program.has_choices
    needed = {
        "Call": mismatch.concurrent,
        program.maker: True,
        repetition: repetition,
        "tla": any("tla(" in line for line in body),
    }
    ours = [name for name, is_needed in needed.items() if is_needed]
    return "\n".join(
        [
            _docstring(result, mismatch),
            "",
            *(line for name, line in _IMPORTS.items() if f" {name}(" in openers),
            "",
            *(["import pytest"] if " pytest." in openers else []),
            f"from tlaconform.repro import {', '.join(ours)}",
            "\n",
            *_DECORATORS.get(repetition, []),
            f"def test_{_words(mismatch.action)}() -> None:",
            *body,
            "",
        ]
    )


def _docstring(result: SuiteResult, mismatch: Mismatch) -> str:
    where = mismatch.location
    about = f" against {Path(where.file).name}, line {where.line}" if where else ""
    paragraphs = [f"{wording.headline(mismatch)}.", f"Found by the suite {result.name}{about}."]
    escaped = (printable(each).replace("\\", "\\\\") for each in paragraphs)
    wrapped = (textwrap.fill(each, WIDTH - 4, break_long_words=False) for each in escaped)
    text = re.sub(r'^"|"(?=")', r'\\"', "\n\n".join(wrapped))
    return f'"""{text}\n"""'


def _root(root: Path, folder: Path) -> str:
    """Python source for the project's folder, relative to the test so that both can move."""
    try:
        relative = Path(os.path.relpath(root.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return f"Path({quoted(str(root.resolve()))})"
    if set(relative.split("/")) <= {".", ".."}:
        return f"Path(__file__).resolve().parents[{relative.count('..')}]"
    return f"Path(__file__).resolve().parent / {quoted(relative)}"


def _id(result: SuiteResult, mismatch: Mismatch) -> str:
    place = mismatch.differences[0].pattern if mismatch.differences else ""
    steps = [assignments(mismatch.initial or {}), *(each.text() for each in mismatch.trace)]
    if mismatch.concurrent:
        steps.append(wording.failing_call(mismatch))
    if mismatch.node_run:
        steps.append(mismatch.node_run.schedule)
    error = mismatch.exception.partition(":")[0]
    parts = result.name, result.suite.impl, mismatch.kind, mismatch.function, place, error, steps
    return _digest(ascii(parts))


def _is_free(path: Path) -> bool:
    return not os.path.lexists(path) or _our_text(path) is not None


def _our_text(path: Path) -> str | None:
    """What follows the mark, if this is a file of ours as we wrote it."""
    if path.is_file() and not path.is_symlink():
        with suppress(TlaconformError):
            mark, _, text = read_text(path, limit=256 * MEGABYTE).partition("\n")
            if mark == _MARK.format(_digest(text)):
                return text
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]


def _words(name: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", snake_case(name)))[-40:].strip("_") or "operator"
