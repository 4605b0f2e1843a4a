"""An error names only options that exist, on the command that gives it."""

import ast
import re

import click
import pytest

from stubs_support import invoke
from support import ROOT, module, write
from tlaconform import cli
from tlaconform.errors import TlaconformError, advice_for

OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
CONTEXT = click.Context(cli._group)
OPTIONS = {
    name: {
        each
        for param in cli._group.get_command(CONTEXT, name).params
        for each in param.opts + param.secondary_opts
    }
    for name in cli._group.list_commands(CONTEXT)
}


def misnamed(text, known):
    """The options that are not known, or that the command in their backquotes lacks."""
    wrong = set(OPTION.findall(re.sub(r"`[^`]*`", "", text))) - known
    for quoted in re.findall(r"`([^`]*)`", re.sub(r"`git [^`]*`", "", text)):
        command = quoted.removeprefix("tlaconform ").partition(" ")[0]
        wrong |= set(OPTION.findall(quoted)) - OPTIONS.get(command, known)
    return wrong


def test_every_option_in_a_message_exists():
    anywhere, seen = set().union(*OPTIONS.values()) | {"--help"}, set()
    for file in (ROOT / "harness").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and " " in node.value and "pip install" not in node.value:
                seen.update(OPTION.findall(node.value))
                assert misnamed(node.value, anywhere) == set(), (file, node.lineno)
    assert {"--library", "--current", "--max-states"} <= seen


def test_a_fix_keeps_the_clauses_that_the_command_can_follow():
    error = TlaconformError("", fix="use --a; or use --b and --c; or run `other --a`")
    with advice_for(["--b", "--c"]):
        assert error.fix == "use --b and --c; or run `other --a`"
    with advice_for(["--a", "--b"]):
        assert error.fix == "use --a; or run `other --a`"
    assert misnamed(error.fix, {"--b"}) == {"--a", "--c"}


COUNTER = "EXTENDS Naturals\nVARIABLE x\nInit == x = 0\nNext == x' = x + 1"
PLAIN = {"S.cfg": "INIT Init NEXT Next"}
FAULTS = {
    "missing module": ({"S.tla": module("S", "EXTENDS Gone")} | PLAIN, "cannot find the module"),
    "community module": ({"S.tla": module("S", "EXTENDS Folds")} | PLAIN, "install-tlc --current"),
    "no config": ({"S.tla": module("S", COUNTER)}, "there is no config"),
    "no variables": ({"S.tla": module("S", "Init == TRUE\nNext == TRUE")} | PLAIN, "no variables"),
    "time-out": ({"S.tla": module("S", COUNTER)} | PLAIN, "did not finish"),
}
COMMANDS = [
    "check S.tla --impl code.py --jobs 0",
    "trace S.tla -o s.json",
    "validate log.jsonl S.tla",
    "replay other.itf.json --impl code.py --spec S.tla --jobs 0",
    "mutate S.tla --impl code.py",
    "stubs S.tla -o s.py",
    "init S.tla",
    "parse S.tla",
]


@pytest.mark.parametrize("fault", FAULTS)
def test_each_command_names_only_its_own_options(tmp_path, fault):
    files, message = FAULTS[fault]
    others = {
        "code.py": "class Driver:\n    def state(self): return {}",
        "log.jsonl": '{"state": {"x": 0}}',
        "other.itf.json": '{"vars": ["x"], "states": [{"x": 0}]}',
    }
    write(tmp_path, files | others)
    complaints = 0
    for command in COMMANDS:
        name, *args = command.split()
        hurry = ["--timeout", "0.01"] if "--timeout" in OPTIONS[name] else []
        output = invoke(tmp_path, name, *args, *hurry).output
        assert misnamed(output, OPTIONS[name]) == set(), output
        complaints += message in output
    assert complaints >= 5
