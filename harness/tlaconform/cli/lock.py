"""`tlaconform lock`: record a module's definitions, or compare a module with that record."""

from __future__ import annotations

from pathlib import Path

import click

from tlaconform.cli.options import FILE
from tlaconform.cli.reports import full_option
from tlaconform.outputs import LOCK, require_replaceable
from tlaconform.report.console import say
from tlaconform.report.locks import comparison_with_lock
from tlaconform.report.verbose import is_verbose
from tlaconform.revisions.lock import lock_of, read_lock, write_lock
from tlaconform.syntax.page import is_page, module_from_page
from tlaconform.syntax.source import Source


@click.command("lock")
@click.argument("module", type=FILE)
@click.option("-o", "--output", type=FILE, help="Write the lock file here.")
@click.option("--against", type=FILE, help="Say how MODULE compares with this lock file.")
@full_option
def command(module: Path, output: Path | None, against: Path | None, full: bool) -> int:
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
        say(comparison_with_lock(locked, current, against, full=full or is_verbose()))
    if output:
        write_lock(output, current)
        say(f"Wrote {output} (definitions: {len(current.definitions)})")
    return 0
