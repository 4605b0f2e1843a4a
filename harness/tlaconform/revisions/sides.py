"""One side of a diff: a file, a definition page, or `REV:PATH`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.project.inputs import read_module
from tlaconform.revisions.git import Checkout, checked_out
from tlaconform.syntax.modules import Search, Spec, load_spec
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.scanner import scan
from tlaconform.syntax.source import Source

_AT_REVISION = re.compile(r"((?:[^:{]|\{[^}]*\}){2,}|[^A-Za-z:]|[A-Za-z](?!:[\\/])):(.+)")
"""As in git, a colon in braces belongs to the revision. `C:\\` is a drive."""


class DiffSide:
    def __init__(self, word: str, stack: ExitStack) -> None:
        self.word = word
        self.path = self.file = Path(word)
        """`path` is in the working tree, and `file` is what is read."""
        self.checkout: Checkout | None = None
        if not os.path.lexists(word) and (found := _AT_REVISION.fullmatch(word)):
            self._look_up(found[1], found[2], stack)
        self.source = read_module(self.file)
        self.name = parse_module(self.source).name

    def load(self, search: Search, folders: Sequence[Path]) -> Spec:
        """Load it with its imports, from beside it or from the folders as its revision has them."""
        then = map(self.checkout.library, folders) if self.checkout else folders
        replacements = {**search.replacements, self.name: self.source}
        search = replace(
            search, replacements=replacements, libraries=tuple(filter(Path.exists, then))
        )
        return load_spec(self.file.with_name(f"{self.name}.tla"), search, strict=False)

    def renamed(self, name: str) -> Source:
        """Its text as that of the module `name`."""
        text = self.source.text
        tokens = scan(text, *parse_module(self.source).span)
        span = next(each.span for each in tokens if each.text == self.name)
        return Source(self.source.name, text[: span.start] + name + text[span.end :])

    def _look_up(self, revision: str, name: str, stack: ExitStack) -> None:
        """Find `REV:PATH`. As in git the path starts at the top, or else in the current folder."""
        path = Path(name)
        inside = path if path.is_absolute() else Path()
        self.checkout = checkout = stack.enter_context(checked_out(revision, inside))
        from_here = name.startswith(("./", "../"))
        for self.path in [path] if from_here else [checkout.top / path, path]:
            if file := checkout.file(self.path):
                self.file = file
                return
        raise TlaconformError(
            f"the revision {revision} has no such file",
            location=Location(name),
            fix="give its path at that revision, from the top of the repository",
        )
