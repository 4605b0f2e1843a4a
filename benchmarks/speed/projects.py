"""The spooler (`benchmarks/spooler/`) as a user's project, and the sizes of its two models."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.spooler.spooler import LARGE_CONSTANTS, SMALL_CONSTANTS

CORRECT, FAULTY = "spooler.py:SpoolerDriver", "faults.py:LostRefund"


class Size(NamedTuple):
    config: str
    constants: dict[str, Any]
    transitions: int
    checked: int
    """The transitions that the code chooses."""
    log_lines: int
    copies: int
    """How often the definitions are repeated for the commands that read no config."""


SMALL = Size("Small.cfg", SMALL_CONSTANTS, 142, 142, log_lines=50, copies=1)
LARGE = Size("Large.cfg", LARGE_CONSTANTS, 134_976, 134_784, log_lines=20_000, copies=50)


def write_suites(folder: Path, specs: dict[str, str], size: Size, impl: str) -> None:
    """Write a suite for each name and spec, and a pytest file with the tests of them all."""
    suites = [
        f'[tool.tlaconform.suites.{name}]\nspec = "{spec}"\nconfig = "{size.config}"\n'
        f'impl = "{impl}"\nnone = "Idle"\ntrace = "{name}.json"\n'
        for name, spec in specs.items()
    ]
    (folder / "pyproject.toml").write_text("\n".join(suites))
    tests = [f'test_{name} = suite_tests("{name}")\n' for name in specs]
    heading = "from tlaconform.pytest_plugin import suite_tests\n\n"
    (folder / "test_suites.py").write_text(heading + "".join(tests))
