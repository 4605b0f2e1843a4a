"""`tlaconform lock`: record a module's definitions, or compare a module with that record."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from tlaconform.cli.options import FILE
from tlaconform.outputs import LOCK, require_replaceable
from tlaconform.report.console import say
from tlaconform.revisions.lock import Lock, compare, lock_of, read_lock, write_lock
from tlaconform.syntax.page import is_page, module_from_page
from tlaconform.syntax.source import Source

_NAMES_SHOWN = 5


@click.command("lock")
@click.argument("module", type=FILE)
@click.option("-o", "--output", type=FILE, help="Write the lock file here.")
@click.option("--against", type=FILE, help="Say how MODULE compares with this lock file.")
def command(module: Path, output: Path | None, against: Path | None) -> int:
    """Record the definitions of a module or definition page, or compare it with a record.

    A lock file holds each definition's name, arity and a hash of its syntax, but not its text.
    A difference from it is a notice and exits 0: `check` decides whether behaviour changed.
    """
    if not (output or against):
        raise click.UsageError("give -o FILE to write a lock file, or --against FILE to read one")
    source = Source.read(module)
    if output:
        require_replaceable(output, LOCK, "-o")
    page = is_page(source)
    current = lock_of(module_from_page(source) if page else source)
    locked = read_lock(against) if against else None
    say(f"Using {current.module} from {'the definition page ' if page else ''}{module}")
    if against and locked:
        say("\n".join(_notice(locked, current, against)))
    if output:
        write_lock(output, current)
        say(f"Wrote {output} (definitions: {len(current.definitions)})")
    return 0


def _notice(locked: Lock, current: Lock, path: Path) -> Iterator[str]:
    has_other_context = locked.context not in ("", current.context)
    if replace(locked, context="") == replace(current, context="") and not has_other_context:
        yield f"It matches {path} (definitions: {len(locked.definitions)})"
        return
    yield f"Notice: its text differs from {path}, which alone says nothing about behaviour"
    if locked.module != current.module:
        yield f"  the lock is of another module, {locked.module}"
    if has_other_context:
        yield "  its imports, declarations or assumptions differ, or what `!` or CHOOSE go by"
    found = compare(locked, current)
    for label, names in (
        ("the same", found.same),
        ("written differently", found.rewritten),
        ("with another number of parameters", found.other_arity),
        ("missing", found.missing),
        ("added", found.added),
        ("added as LOCAL", found.added_local),
    ):
        if names:
            more = ", ..." if len(names) > _NAMES_SHOWN else ""
            yield f"  {len(names)} {label}: {', '.join(names[:_NAMES_SHOWN])}{more}"
