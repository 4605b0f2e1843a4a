"""Checking each transition from its own source, for a driver with `restore`."""

from __future__ import annotations

from tlaconform.checking.findings import Findings
from tlaconform.drivers.moves import Move


def check_start(findings: Findings, state: int) -> None:
    """Compare the state that `__init__` gives."""
    session = findings.open(state)
    try:
        session.start()
    finally:
        findings.end(session)


def check_moves(findings: Findings, state: int, moves: list[Move]) -> bool:
    """Make each move with a driver of its own; False if none can be restored to the state."""
    for index, move in enumerate(moves):
        session = findings.open(state, is_restored=True)
        try:
            if not session.start(compare=index == 0):
                return False
            session.step(move)
        finally:
            findings.end(session)
    return True


def check_state(findings: Findings, state: int) -> None:
    """Make all the moves of a state, the forbidden ones too."""
    rules = findings.context.rules
    if findings.context.implementation.is_async or not rules.is_plain(state):
        check_moves(findings, state, rules.all_moves(state))
    elif _check_plain_edges(findings, state) and rules.tests_refusals:
        check_moves(findings, state, [*rules.forbidden(state)])


def _check_plain_edges(findings: Findings, state: int) -> bool:
    """Do what `check_moves` does, where each move has one edge.

    Most of a large run is spent here, so a session is made only when there is something to judge.
    """
    context = findings.context
    graph, code, own = context.graph, context.implementation, context.rules.own
    shows, gives, mark = context.observer.shows, context.results.shows, findings.log.checked.append
    is_compared = False
    edges = graph.edge_numbers(state), graph.enabled_calls(state), graph.successors(state)
    for edge, call, target in zip(*edges, strict=True):
        move = own[call]
        assert move is not None
        session = None
        try:
            started = code.start(state, True) or (None if is_compared else code.observe())
            if started and (started.error is not None or not shows(started.state, state)):
                session = findings.open(state, is_restored=True)
                if not session.judge_start(started):
                    return False
            is_compared = True
            observation = code.call(move, state)
            has_ended = observation.error is None and not observation.is_waiting
            has_agreed = has_ended and shows(observation.state, target)
            if not (has_agreed and gives(observation.result, move, call)):
                session = findings.open(state, is_restored=True)
                session.judge(move, observation)
            else:
                mark(edge)
                if failure := code.close(target):
                    session = findings.open(state, is_restored=True)
                    session.advance(move, (target,))
                    session.judge_close(failure)
        except BaseException:
            code.close(state)
            raise
        finally:
            if session:
                findings.end(session)
    return True
