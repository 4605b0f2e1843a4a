"""Running the user's modules from their source, and telling them from installed ones."""

from __future__ import annotations

import os
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

_LIBRARIES = (os.path.dirname(os.__file__) + os.sep, str(Path(__file__).parent.parent) + os.sep)
_INSTALLED = {"site-packages", "dist-packages"}


def is_users_file(file: object) -> bool:
    """Whether it is a path outside Python's library, the installed packages and tlaconform."""
    if not isinstance(file, str) or not os.path.isabs(file) or file.startswith(_LIBRARIES):
        return False
    return not is_installed(file)


def is_installed(file: str) -> bool:
    """Whether the file belongs to a package that pip or the system has installed."""
    return not _INSTALLED.isdisjoint(file.split(os.sep))


class SourceLoader(SourceFileLoader):
    """Neither reads nor writes bytecode.

    Python trusts a `.pyc` if the source has the same size and was saved in the same second, so
    that would hide a quick second edit.
    """

    def __init__(
        self, name: str, file: str, namesakes: Mapping[str, str], *, is_on_path: bool
    ) -> None:
        super().__init__(name, file)
        self.namesakes = namesakes
        """The files that the module's imports give in place of a library's module, by name."""
        self.is_on_path = is_on_path
        """It was found through `sys.path`, and not by the finder of an editable install."""
        self._source: bytes | None = None

    def get_code(self, fullname: str) -> CodeType:
        self._source = self.get_data(self.path)
        return self.source_to_code(self._source, self.path)

    @property
    def is_edited(self) -> bool:
        """Whether the file has changed since it was run."""
        return contents(self.path) != self._source


def contents(file: str | Path) -> bytes | None:
    """None if the file cannot be read."""
    try:
        return Path(file).read_bytes()
    except OSError:
        return None
