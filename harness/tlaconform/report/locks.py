"""How a module compares with its lock file. `lock` writes no report file, so it is plain text."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from tlaconform.revisions.lock import Lock, compare


def comparison_with_lock(locked: Lock, current: Lock, path: Path, *, full: bool) -> str:
    """In brief it is one line, which counts the definitions that the full report names."""
    has_other_context = locked.context not in ("", current.context)
    if replace(locked, context="") == replace(current, context="") and not has_other_context:
        return f"It matches {path} (definitions: {len(locked.definitions)})"
    facts = []
    if locked.module != current.module:
        facts.append(f"the lock is of another module, {locked.module}")
    if has_other_context:
        facts.append("its imports, declarations or assumptions differ, or what `!` or CHOOSE go by")
    found = compare(locked, current)
    groups = {
        "the same": found.same,
        "written differently": found.rewritten,
        "with another number of parameters": found.other_arity,
        "missing": found.missing,
        "added": found.added,
        "added as LOCAL": found.added_local,
    }
    counts = {f"{len(names)} {label}": names for label, names in groups.items() if names}
    listed = [f"{count}: {', '.join(names)}" for count, names in counts.items()]
    notice = f"Notice: its text differs from {path}, which alone says nothing about behaviour"
    if full:
        return "\n  ".join([f"{notice}:", *facts, *listed])
    return f"{notice}: {'; '.join([*facts, *counts])}"
