"""The logs on which `speed.py` times `validate`."""

from __future__ import annotations

import json
import random
from pathlib import Path

SPEC = "Tickets.tla"
LINES = 100_000


def write_log(path: Path, lines: int) -> None:
    """A run in which no state comes twice, so that TLC has to take every step."""
    chance, issued = random.Random(0), 0
    with path.open("w", encoding="utf-8") as log:
        for _ in range(lines):
            count = chance.randint(1, 3)
            issued += count
            line = {"action": "Issue", "args": [count], "state": {"issued": issued}}
            print(json.dumps(line), file=log)
