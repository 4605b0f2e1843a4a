"""Values, states and broken rules as JSON data, for all reports."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tlaconform.drivers.results import PYTHON_NONE
from tlaconform.errors import Location
from tlaconform.values.model import Value
from tlaconform.values.show import to_plain
from tlaconform.why.reasons import Why


def value_data(value: Value | None) -> Any:
    return None if value is None or value == PYTHON_NONE else to_plain(value)


def state_data(state: Mapping[str, Value]) -> dict[str, Any]:
    return {name: to_plain(value) for name, value in state.items()}


def why_data(why: Why) -> dict[str, Any]:
    reasons = [
        {
            **place_data(reason.location),
            "text": reason.text,
            "values": state_data(dict(reason.values)),
        }
        for reason in why.reasons
    ]
    return {"why": reasons, "other_branches": why.other_branches}


def place_data(location: Location | None) -> dict[str, Any]:
    return {"file": location and location.file, "line": (location and location.line) or None}
