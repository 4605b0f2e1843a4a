"""A small spec for tests of logs, and a way to decide many runs with one TLC."""

import json
from contextlib import contextmanager
from dataclasses import replace

from support import module, write
from tlaconform.actions.machine import Machine
from tlaconform.driving.declared import declared_by
from tlaconform.explore.live import live_space
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.validation.demands import Demands
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.ordering import order_of
from tlaconform.validation.reading import read_logs
from tlaconform.validation.search import Bounds, LogSearch

MAIL = """
    EXTENDS Naturals, Sequences
    CONSTANT Nodes
    VARIABLES sent, wire, inbox
    Init == sent = [n \\in Nodes |-> 0] /\\ wire = <<>> /\\ inbox = <<>>
    Send(n) == /\\ sent' = [sent EXCEPT ![n] = @ + 1]
               /\\ wire' = Append(wire, [fromNode |-> n])
               /\\ UNCHANGED inbox
    Deliver == /\\ wire # <<>>
               /\\ inbox' = Append(inbox, Head(wire)) /\\ wire' = Tail(wire)
               /\\ UNCHANGED sent
    Read == inbox # <<>> /\\ inbox' = Tail(inbox) /\\ UNCHANGED <<sent, wire>>
    Next == Deliver \\/ Read \\/ \\E n \\in Nodes : Send(n)
    Natural == \\A n \\in Nodes : sent[n] \\in Nat
    Modest == \\A n \\in Nodes : sent[n] <= 2
"""
MAIL_CONFIG = "CONSTANT Nodes = {n1, n2} INIT Init NEXT Next INVARIANTS Natural Modest"
MAIL_OPTIONS = {"returns": ("Read=Head(inbox).fromNode",), "internal": ("Deliver",)}
MAIL_FLAGS = ["--returns", *MAIL_OPTIONS["returns"], "--internal", "Deliver"]


def write_mail(folder):
    return write(folder, {"Mail.tla": module("Mail", MAIL), "Mail.cfg": MAIL_CONFIG})


def write_logs(folder, **logs):
    """Write each list of lines as NAME.jsonl, and give the paths."""
    for name, lines in logs.items():
        texts = (each if isinstance(each, str) else json.dumps(each) + "\n" for each in lines)
        (folder / f"{name}.jsonl").write_text("".join(texts))
    return [folder / f"{name}.jsonl" for name in logs]


def send(node, **keys):
    return {"action": "Send", "args": [node], **keys}


def read(node, **keys):
    return {"action": "Read", "result": node, **keys}


@contextmanager
def searcher(spec, **options):
    """Gives a function that says whether the spec allows some logs, without saying why not."""
    suite = Suite(name="", settings=Settings(spec=spec), impl="", **options)
    machine = Machine(Model(suite.settings), offers=True, declarations=declared_by(suite))
    demands = Demands(machine, invariants=False)

    def allows(files, skew=0):
        logs = read_logs(replace(suite, logs=tuple(files)), machine, lambda *_: None).logs
        bounds = Bounds(600, 1_000_000)
        search = LogSearch(rules, order_of(logs, skew), demands, bounds, lambda *_: None)
        return search.run(space.initial) is not None

    with live_space(machine) as space:
        rules = LogRules(space, machine, suite.max_internal)
        yield allows
