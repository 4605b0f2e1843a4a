"""The way in for `replay`: a trace file of any format, as behaviour to compare."""

from __future__ import annotations

from pathlib import Path

from tlaconform.project.settings import Settings
from tlaconform.traces.foreign.assembly import as_recorded
from tlaconform.traces.foreign.formats import read_any_trace
from tlaconform.traces.foreign.recording import Recording
from tlaconform.traces.format import Behaviour


def load_recorded(path: Path, settings: Settings | None) -> Behaviour:
    """With `settings`, TLC holds another tool's trace against that spec and fills in the calls."""
    found = read_any_trace(path)
    if not isinstance(found, Recording):
        return found
    if settings is None:
        return as_recorded(found)
    # Only this way needs the parser, which is slow to import.
    from tlaconform.validation.recover import recover

    return recover(found, settings)
