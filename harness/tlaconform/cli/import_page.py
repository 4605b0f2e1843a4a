"""`tlaconform import`: write the module that a saved definition page shows."""

from __future__ import annotations

from pathlib import Path

import click

from tlaconform.cli.options import FILE
from tlaconform.outputs import FileKind, require_replaceable, write_output
from tlaconform.report.console import complain, say
from tlaconform.syntax.assembly import is_assembled
from tlaconform.syntax.page import module_from_page
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.source import Source


@click.command("import")
@click.argument("page", type=FILE)
@click.option("-o", "--output", type=FILE, required=True, metavar="MODULE.tla", help="The module.")
def command(page: Path, output: Path) -> int:
    """Build a module from a definition page that was saved as text.

    The definitions are copied as they are, each after those that it uses.
    """
    source = module_from_page(Source.read(page))
    module = parse_module(source)
    kind = FileKind(
        f"the imported module {module.name}", lambda file: is_assembled(module.name, file.text)
    )
    require_replaceable(output, kind, "-o")
    write_output(output, kind, source.text)
    say(f"Wrote module {module.name} to {output} (entries: {len(module.units)})")
    if output.name != source.name:
        complain(f"warning: TLC finds this module only in a file named {source.name}")
    return 0
