"""Five faults for the lock server example. Each is one edit of its code."""

from __future__ import annotations

from typing import NamedTuple

PROTOCOL = "python_impl/lockserver/protocol.py"


class Fault(NamedTuple):
    old: str
    new: str

    def planted_in(self, source: str) -> str:
        if source.count(self.old) != 1:
            raise ValueError(f"{PROTOCOL} must hold {self.old!r} once")
        return source.replace(self.old, self.new)


_SAVE = "            save(self.file, [self.holder, self.released])\n"
_GRANT = '            self.udp.sendto(json.dumps(["grant", client, round]).encode(), sender)\n'

FAULTS = {
    "grants-an-old-request": Fault(" and is_current", ""),
    "takes-an-old-grant": Fault(" and round == self.round", ""),
    "stops-asking": Fault("while True:", "for _ in range(5):"),
    "grants-before-saving": Fault(_SAVE + _GRANT, _GRANT + _SAVE),
    "frees-any-lock": Fault("None if self.holder == client else self.holder", "None"),
}
