"""The statement of a test that repeats a run of nodes."""

from __future__ import annotations

from tlaconform.judging.evidence import NodeRun
from tlaconform.report.repro.literals import call, listed, literal, named_values
from tlaconform.values.python_source import Snippet


def node_run(run: NodeRun) -> Snippet:
    """A call of `NodeCode.run_nodes`."""
    killed = tuple(
        literal(each.killed).after(f"{at}: ")
        for at, each in enumerate(run.forbidden)
        if each.killed is not None
    )
    return call(
        "code.run_nodes",
        named_values(run.start),
        ids=listed(map(literal, run.ids)),
        schedule=literal(run.schedule),
        forbidden=listed(named_values(e.shown) for e in run.forbidden) if run.forbidden else None,
        killed=Snippet("{", killed, "}") if killed else None,
        anywhere=Snippet("True") if run.is_forbidden_anywhere else None,
    )
