"""`tlaconform import`: write the module that a saved definition page shows."""

from __future__ import annotations

from pathlib import Path

import click

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import write_atomically
from tlaconform.syntax.page import module_from_page
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.source import Source

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("import")
@click.argument("page", type=_FILE)
@click.option("-o", "--output", type=_FILE, required=True, metavar="MODULE.tla", help="The module.")
def command(page: Path, output: Path) -> int:
    """Build a module from a definition page that was saved as text.

    The definitions are copied as they are, each after those that it uses.
    """
    source = module_from_page(Source.read(page))
    module = parse_module(source)
    if output.exists() and output.samefile(page):
        raise TlaconformError(
            "the module would replace the page",
            location=Location(str(output)),
            fix=f"give -o another file, such as {source.name}",
        )
    write_atomically(output, source.text)
    click.echo(f"Wrote module {module.name} to {output} (entries: {len(module.units)})")
    if output.name != source.name:
        click.echo(f"warning: TLC finds this module only in a file named {source.name}", err=True)
    return 0
