"""Where recorded behaviour comes from, and how much of the model it holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Extent = Literal["complete", "sampled", "bounded"]


@dataclass(frozen=True)
class Origin:
    module: str
    tool: str
    """What produced it, such as `TLC 2.15 (bundled)`."""
    extent: Extent = "complete"
    notices: tuple[str, ...] = ()
    """What a reader of the verdict must know, such as a part of the config that was set aside."""
    recipe: tuple[str, ...] = ()
    """The arguments of `tlaconform trace` that record it, with paths from the trace's folder."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    """For each file that it was recorded from, a hash of what the file says."""
    returns: dict[str, str] = field(default_factory=dict)
    """By action, the expression that TLC evaluated for the `results` of the calls."""
    conditions: dict[str, str] = field(default_factory=dict)
    """The same for their `conditions`, by the `key` of each declaration."""
    varies_with: str = ""
    """An operator such as `RandomElement`, of which the graph holds only the outcomes drawn."""
