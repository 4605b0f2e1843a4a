"""Check that Python code does what its TLA+ spec says. `docs/api.md` describes these names."""

from __future__ import annotations

import importlib
import os
from typing import TYPE_CHECKING, Any

from tlaconform._version import __version__

if TYPE_CHECKING:
    from tlaconform.api import check, parse, replay_traces, validate
    from tlaconform.errors import TlaconformError
    from tlaconform.recorder import Recorder
    from tlaconform.values.model import ModelValue

__all__ = [
    "ModelValue",
    "Recorder",
    "TlaconformError",
    "__version__",
    "check",
    "parse",
    "replay_traces",
    "validate",
]

# Imported on first use, so that the command line and the pytest plugin start quickly.
_HOMES = {
    "ModelValue": "values.model",
    "Recorder": "recorder",
    "TlaconformError": "errors",
    **dict.fromkeys(["check", "parse", "replay_traces", "validate"], "api"),
}


# The variable is how `--verbose` reaches a worker that is spawned, and so imports all this afresh.
if os.environ.get("TLACONFORM_VERBOSE"):
    importlib.import_module(f"{__name__}.report.verbose").show_debug_records()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
