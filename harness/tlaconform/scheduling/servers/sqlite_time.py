"""Putting the virtual clock behind SQLite's `'now'` and `CURRENT_TIMESTAMP`."""

from __future__ import annotations

from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import Any

from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.clock import VirtualClock

_FUNCTIONS = {
    **{name: name for name in ("date", "time", "datetime", "julianday", "unixepoch", "strftime")},
    **{"current_date": "date", "current_time": "time", "current_timestamp": "datetime"},
}
"""Each function that may read the clock, with the one that does its work for a given time."""


def connect_on_the_clock(module: Any, actor: Actor, connect: Any, *args: Any, **kwargs: Any) -> Any:
    """`sqlite3.connect`. A connection's own functions go before those that SQLite has built in."""
    connection, clock = connect(*args, **kwargs), actor.scheduler.clock
    for name, general in _FUNCTIONS.items() if clock.dates_the_outside else ():
        function = partial(_on_the_clock, module, clock, general)
        connection.create_function(name, -1, function, deterministic=True)
    return connection


def _on_the_clock(module: Any, clock: VirtualClock, name: str, *args: object) -> object:
    words, at = [*args], int(name == "strftime")
    if len(words) == at or str(words[at]).lower().startswith("subsec"):
        words.insert(at, "now")
    if str(words[at]).lower() == "now":
        words[at] = datetime.fromtimestamp(clock.read_wall(), UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
    with unscheduled(), closing(module.connect(":memory:")) as plain:
        return plain.execute(f"SELECT {name}({', '.join('?' * len(words))})", words).fetchone()[0]
