import shutil
from dataclasses import dataclass
from pathlib import Path

import pysyncobj
import pytest

from support import ROOT, run_json


@dataclass
class Project:
    """A copy of the four systems, to plant faults in."""

    folder: Path

    def edit(self, file, old, new, *, to=None):
        """Replace the one `old` in a file, or in a copy of it."""
        text = (self.folder / file).read_text(encoding="utf-8")
        assert text.count(old) == 1, f"{file} must hold {old!r} once"
        (self.folder / (to or file)).write_text(text.replace(old, new), encoding="utf-8")

    def edit_pysyncobj(self, old, new):
        """The project's folder comes first on the path, so the code imports the edited copy."""
        shutil.copytree(Path(pysyncobj.__file__).parent, self.folder / "pysyncobj")
        self.edit("pysyncobj/syncobj.py", old, new)

    def check(self, *args):
        """`tlaconform check`, with the actions and operators that disagree as `.blamed`."""
        done = run_json(self.folder, "check", *args)
        suites = done.json["suites"]
        done.blamed = {each["action"] for suite in suites for each in suite["mismatches"]}
        return done


@pytest.fixture
def project(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for folder in ("modules", "python_impl", "traces"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=lambda *_: ["__pycache__"])
    return Project(tmp_path)
