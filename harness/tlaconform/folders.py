"""Where we keep what outlives a run. Neither folder is made until something is written to it."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs

_APPLICATION = "tlaconform"


def cache_folder() -> Path:
    """The user's folder for what can be computed again; `TLACONFORM_CACHE_DIR` replaces it."""
    chosen = os.environ.get("TLACONFORM_CACHE_DIR")
    return Path(chosen or platformdirs.user_cache_dir(_APPLICATION, appauthor=False)).absolute()


def data_folder() -> Path:
    """The user's folder for what was installed; `TLACONFORM_DATA_DIR` replaces it."""
    chosen = os.environ.get("TLACONFORM_DATA_DIR")
    return Path(chosen or platformdirs.user_data_dir(_APPLICATION, appauthor=False)).absolute()
