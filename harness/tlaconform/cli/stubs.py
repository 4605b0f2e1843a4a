"""`tlaconform stubs`: write or update typed Python stubs for a spec."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import click

from tlaconform.cli.options import PATH, with_options
from tlaconform.errors import Location, TlaconformError
from tlaconform.outputs import PYTHON, require_replaceable, write_output
from tlaconform.project.options import MachineOptions, TlcOptions
from tlaconform.project.overrides import Overrides, read_option
from tlaconform.report.console import complain, say
from tlaconform.report.text import counted
from tlaconform.stubs.evidence import driver_names, gather, settings_for_stubs
from tlaconform.stubs.markers import marker_notices
from tlaconform.stubs.nodes import node_class, nodes_of_class
from tlaconform.stubs.plan import plan_stubs
from tlaconform.stubs.update import FileUpdate, read_python, record_classes, suite_driver, updated

_LISTED = 12


@click.command()
@click.argument("spec", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The Python file.")
@click.option("--check", is_flag=True, help="Write nothing; exit with 1 if it is out of date.")
@click.option(
    "--cases", metavar="PATH", help="Take types from these cases.  [default: SPECCases.tla]"
)
@with_options(MachineOptions, TlcOptions)
def command(spec: Path, output: Path, check: bool, cases: str | None, overrides: Overrides) -> int:
    """Write typed Python stubs for SPEC, or update them and keep what you wrote."""
    require_replaceable(output, PYTHON, "-o")
    existing = read_python(output)
    if cases:
        chosen = read_option("cases", cases, label="--cases")
        overrides = Overrides({**overrides.values, "cases": chosen})
    evidence = gather(*map(overrides.apply, settings_for_stubs(spec)))
    driver, nodes = suite_driver(existing, driver_names(spec, output)), None
    if evidence.model.variables and (found := node_class(existing, driver)):
        driver = found.name
        nodes, notices = nodes_of_class(found, evidence)
        for notice in notices:
            complain(f"note: {notice}")
    for notice in evidence.notices:
        complain(f"note: {notice}")
    plan = plan_stubs(evidence, record_classes(existing), driver_name=driver, nodes=nodes)
    for notice in marker_notices(existing, plan.labels):
        complain(f"note: {notice}")
    update = updated(existing, plan)
    if check and update.unchecked and not update.is_needed:
        raise TlaconformError(
            f"cannot tell whether these are up to date: {', '.join(update.unchecked)}",
            location=Location(str(output)),
            fix="see to what kept TLC from giving their values",
        )
    if not update.is_needed:
        headline = f"{output} is up to date"
    elif check:
        headline = f"{output} is out of date; without --check, this command updates it"
    else:
        write_output(output, PYTHON, update.content)
        headline = f"{'updated' if existing else 'wrote'} {output}"
    say("\n".join([headline, *_details(update, check)]))
    return int(check and update.is_needed)


def _details(update: FileUpdate, check: bool) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for change in update.changes:
        groups[change.verb, change.kind].append(change.stub)
    lines = [
        f"  {'to be ' * check}{verb}: {counted(len(names), kind)}"
        + (f" ({', '.join(names)})" if len(names) <= _LISTED else "")
        for (verb, kind), names in groups.items()
    ]
    return lines + [f"  to settle: {note}" for note in update.notes]
