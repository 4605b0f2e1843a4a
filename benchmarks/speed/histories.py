"""`validate` of the calls of concurrent clients, as the keys, the clients and the lines grow.

Each larger run has ten times the lines. A run counts only if it agrees, or is refused once one of
its last results is wrong.
"""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from .bench import Bench, require
from .rows import Row, ratio


class Size(NamedTuple):
    keys: int
    clients: int
    lines: int


_SMALL = Size(keys=100, clients=10, lines=2000)
_LARGER = {
    "lines": Size(100, 10, 20_000),
    "keys": Size(1000, 10, 20_000),
    "clients": Size(100, 100, 20_000),
}


def rows(bench: Bench) -> Iterator[Row]:
    bench.enter("commit")
    for verdict in "agree", "disagree":
        small = _seconds(bench, _SMALL, verdict)
        for what, size in _LARGER.items():
            label = f"Time to {verdict} for ten times the {what}"
            yield ratio(label, _seconds(bench, size, verdict), small, 12)


def _seconds(bench: Bench, size: Size, verdict: str) -> float:
    name, lines = f"{size} {verdict}", history(size)
    if verdict == "disagree":
        next(line for line in reversed(lines) if "result" in line)["result"] += "stale"
    (bench.folder / "run.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    (bench.folder / "Store.cfg").write_text(f"CONSTANT KeyCount = {size.keys} INIT Init NEXT Next")
    words = "validate", "run.jsonl", "Store.tla", "--returns", "Get=data[k]"
    report = bench.report(name, *words, cold=False, code=int(verdict == "disagree"))
    require(name, report["verdict"], verdict)
    return bench.seconds(name)


def history(size: Size) -> list[dict[str, Any]]:
    """Each client starts a call, has it take effect and sees it end, in turns drawn at random."""
    chance, data = random.Random(0), dict[int, str]()
    lines: list[dict[str, Any]] = []
    calls: dict[int, tuple[dict[str, Any], bool]] = {}
    now = 0
    while calls or len(lines) < size.lines:
        now, client = now + 1, chance.randrange(size.clients)
        if client not in calls and len(lines) < size.lines:
            action, key = chance.choice(["Get", "Get", "Add", "Put"]), chance.randint(1, size.keys)
            args = [key] if action == "Get" else [key, f"<{now}>"]
            lines.append({"action": action, "args": args, "start": now})
            calls[client] = lines[-1], False
        elif client in calls and not calls[client][1]:
            line, _ = calls[client] = calls[client][0], True
            key, *value = line["args"]
            if line["action"] == "Get":
                line["result"] = data.get(key, "")
            else:
                data[key] = (data.get(key, "") if line["action"] == "Add" else "") + value[0]
        elif client in calls:
            calls.pop(client)[0]["end"] = now
    return lines
