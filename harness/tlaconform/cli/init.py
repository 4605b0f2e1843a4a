"""`tlaconform init`: start a project from a spec or from an example."""

from __future__ import annotations

from pathlib import Path

import click

from tlaconform.cli.options import PATH, with_options
from tlaconform.project.options import MachineOptions, ToolOptions
from tlaconform.project.overrides import Overrides
from tlaconform.report.console import say
from tlaconform.stubs.scaffold import Scaffold


@click.command()
@click.argument("spec", type=PATH, required=False)
@click.option("--example", metavar="NAME", help="Copy a finished example into this folder.")
@click.option(
    "--nodes",
    metavar="SET",
    help="Write a driver for nodes, one for each element of this TLA+ set.",
)
@with_options(MachineOptions, ToolOptions)
def command(spec: Path | None, example: str | None, nodes: str | None, overrides: Overrides) -> int:
    """Write a suite, stubs, a config, and a pytest file for SPEC. Overwrites nothing.

    The options for the model go into the suite. Without a config beside SPEC, the repository is
    searched for one before one is guessed.
    """
    if example is not None and (overrides.values or nodes is not None):
        raise click.UsageError(
            "an example comes with its model, so --example takes no other option"
        )
    if spec is not None and example is None:
        from tlaconform.stubs.project import start_project

        scaffold = start_project(spec, overrides, nodes)
    elif spec is None and example is not None:
        from tlaconform.stubs.examples import start_example

        scaffold = start_example(example)
    else:
        raise click.UsageError("give either a spec or --example NAME")
    scaffold.write()
    say("\n".join(_report(scaffold)))
    return 0


def _report(scaffold: Scaffold) -> list[str]:
    return [
        *(f"wrote {path}" for path in scaffold.files),
        *(f"kept {path}, which was already there" for path in scaffold.kept),
        *(f"added the suite {name} to {scaffold.project}" for name in scaffold.added_suites),
        *(f"note: {notice}" for notice in scaffold.notices),
        "next:",
        *(f"  {number}. {step}" for number, step in enumerate(scaffold.next_steps, 1)),
    ]
