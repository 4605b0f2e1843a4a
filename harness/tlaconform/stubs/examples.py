"""Starting a project from one of the examples that come with tlaconform.

An example is `modules/NAME`, `python_impl/NAME` and the suites `NAME-*` of our own project.
"""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

from tlaconform.errors import TlaconformError, suggestion
from tlaconform.files import MEGABYTE, read_bytes, read_text
from tlaconform.project.suite import PROJECT_FILE
from tlaconform.stubs.scaffold import Scaffold

_FOLDERS = ("modules", "python_impl")
_LIMIT = 16 * MEGABYTE


def start_example(name: str) -> Scaffold:
    """The example's files and suites, for the current folder. Nothing is written yet."""
    home = _home()
    project = tomllib.loads(read_text(home / PROJECT_FILE, limit=_LIMIT))
    examples = _examples(home, project)
    if name not in examples:
        fix = suggestion(name, examples) or f"choose from {', '.join(examples)}"
        raise TlaconformError(f"there is no example {name}", fix=fix)
    scaffold = Scaffold(Path())
    for folder in _FOLDERS:
        for file in sorted([*(home / folder).glob("*.py"), *(home / folder / name).rglob("*")]):
            path = file.relative_to(home)
            if file.is_file() and not any(part.startswith((".", "__pyc")) for part in path.parts):
                scaffold.add_file(path, read_bytes(file, limit=_LIMIT))
    present = {suite.name for suite in scaffold.suites}
    for suite, keys in examples[name].items():
        if suite not in present:
            scaffold.add_suite(suite, {key: value for key, value in keys.items() if key != "trace"})
    scaffold.add_tests(name, examples[name])
    code = "".join(
        read_text(file, limit=_LIMIT) for file in (home / _FOLDERS[1] / name).glob("*.py")
    )
    scaffold.next_steps += [
        f"install the library that it checks: pip install {requirement}"
        for requirement in project["project"]["optional-dependencies"]["examples"]
        if f"from {requirement.partition('=')[0]}" in code
    ]
    scaffold.next_steps += [
        "run `tlaconform check`, or `pytest`",
        f"change a rule in {Path(_FOLDERS[1], name)} and run it again",
    ]
    return scaffold


def _home() -> Path:
    """A wheel has the examples inside the package; a checkout has them at its top."""
    package = Path(__file__).parent.parent
    for home in (package / "examples", package.parent.parent):
        if all((home / part).exists() for part in (PROJECT_FILE, *_FOLDERS)):
            return home
    raise TlaconformError("this installation has no examples", fix="install tlaconform again")


def _examples(home: Path, project: dict[str, Any]) -> dict[str, dict[str, dict[str, Any]]]:
    """The suites of each example."""
    suites = project["tool"]["tlaconform"]["suites"]
    found = {
        name: {s: keys for s, keys in suites.items() if f"{s}-".startswith(f"{name}-")}
        for name in sorted(folder.name for folder in (home / _FOLDERS[0]).iterdir())
    }
    return {name: own for name, own in found.items() if own}
