"""Small models for the tests of `explore`, and their graphs as text."""

import re
from dataclasses import replace

from support import module, write
from tlaconform.checking.behaviour import explore
from tlaconform.explore.states import checkers_graph
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.tlc.locate import find_tlc
from tlaconform.tlc.run import run_tlc
from tlaconform.traces.format import dump_trace
from tlaconform.values.read import read_value
from tlaconform.values.show import show

PLAIN = "INIT Init\nNEXT Next\n"
HEADER = "EXTENDS Integers, Sequences, TLC\n"
XY = "VARIABLES x, y\nvars == <<x, y>>\nInit == x = 0 /\\ y = 0\n"


def model(folder, body, config=PLAIN, *, start=HEADER + XY, others=None, **settings):
    """The model of a module S, made of `start` and `body`."""
    text = module("S", body).replace("\n", f"\n{start}", 1)
    files = {f"{name}.tla": module(name, each) for name, each in (others or {}).items()}
    write(folder, {"S.tla": text, "S.cfg": config, **files})
    return Model(Settings(spec=folder / "S.tla", **settings))


def graph_of(folder, *args, **options):
    return explore(model(folder, *args, **options))


def label(call):
    """`Outer(1) > Inner(1, 2) [choice=3]`, without the leading `Next`; `?` marks no value."""
    frames = [
        f"{name}({', '.join('?' if arg is None else show(arg) for arg in args)})" if args else name
        for name, args in call.frames[1:] or call.frames
    ]
    choices = "".join(f" [{name}={show(value)}]" for name, value in call.choices)
    return " > ".join(frames) + choices


def state_text(graph, state):
    return ", ".join(map(show, graph.valuation(state).values()))


def state_number(graph, text):
    return next(each for each in range(graph.state_count) if state_text(graph, each) == text)


def steps(graph, source):
    """`call -> target` for each edge out of the state with this text."""
    edges = graph.edges_from(state_number(graph, source))
    return {f"{label(graph.calls[e.call])} -> {state_text(graph, e.target)}" for e in edges}


def transitions(graph):
    """Each distinct source, action with its arguments, and target."""
    edges = graph.all_edges()
    return [*dict.fromkeys((e.source, graph.calls[e.call].action, e.target) for e in edges)]


def assert_same_as_checker(graph, model):
    """TLC's own model checker gives the graph that the link gave, down to its numbering."""
    other = checkers_graph(model, graph.has_disabled_calls)
    other.origin = replace(other.origin, tool=graph.origin.tool)
    assert dump_trace(other) == dump_trace(graph)


def disabled(graph, source):
    calls = graph.disabled_calls(state_number(graph, source))
    return {label(graph.calls[call]) for call in calls}


def assert_same_as_plain_tlc(graph, folder):
    """TLC, on the files as they are, finds the same pairs of states."""
    names = ", ".join(graph.variables)
    said = f"""<<"pair", <<{names}>>, <<{names}>>'>>"""
    files = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.tla")}
    files["Plain.tla"] = module("Plain", f"EXTENDS S, TLC\nSay == PrintT(ToString({said}))")
    files["Plain.cfg"] = (folder / "S.cfg").read_text(encoding="utf-8") + "\nACTION_CONSTRAINT Say"
    lines = []
    outcome = run_tlc(
        find_tlc(),
        files,
        "Plain",
        on_lines=lambda batch: not lines.extend(batch),
        marker='"<<\\"pair',
        timeout=600,
    )
    assert outcome.failure is None
    assert outcome.distinct_states == len(graph.explored_states)
    values = [tuple(graph.valuation(each).values()) for each in range(graph.state_count)]
    assert {read_value(re.sub(r"\\(.)", r"\1", line[1:-1]))[1:] for line in lines} == {
        (values[edge.source], values[edge.target]) for edge in graph.all_edges()
    }
