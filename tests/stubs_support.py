"""Helpers for the tests of `stubs` and `init`."""

import ast
import contextlib
import io
import os
import subprocess
import sys
import textwrap
import types

from support import ROOT, module, write
from tlaconform.cli import main
from tlaconform.project.settings import Settings
from tlaconform.stubs.evidence import gather
from tlaconform.stubs.plan import plan_stubs
from tlaconform.stubs.update import read_python, record_classes, updated


def invoke(folder, *args):
    """Like `support.run`, but in this process, which saves a start of Python each time."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([*map(str, args)])
    output = out.getvalue() + err.getvalue()
    return types.SimpleNamespace(returncode=code, stderr=err.getvalue(), output=output)


def generate(folder, body, *, tlc=False, files=None):
    """Write the module M, bring m.py up to date with it, and give the update and its text."""
    write(folder, {"M.tla": module("M", body), **(files or {})})
    machine = Settings(spec=folder / "M.tla")
    cases = folder / "MCases.tla"
    operators = Settings(spec=machine.spec, cases=cases if cases.exists() else None)
    existing = read_python(folder / "m.py")
    plan = plan_stubs(gather(operators, machine, tlc=tlc), record_classes(existing))
    update = updated(existing, plan)
    (folder / "m.py").write_bytes(update.content)
    return update, update.content.decode(errors="replace")


def imported(text):
    sys.modules["generated_stubs"] = code = types.ModuleType("generated_stubs")
    exec(compile(text, "m.py", "exec", dont_inherit=True), vars(code))
    return code


def signatures(text):
    """Each function and method as `(a: int) -> bool`, with single quotes."""
    return {
        node.name: f"({ast.unparse(node.args)}) -> {node.returns and ast.unparse(node.returns)}"
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef)
    }


def filled_in(text, **bodies):
    """The stubs with these bodies in place of their `raise`."""
    for name, body in bodies.items():
        start = text.index(f"def {name}(")
        at = text.index("raise NotImplementedError", start)
        indent = text[text.rindex("\n", 0, at) + 1 : at]
        code = textwrap.indent(textwrap.dedent(body).strip(), indent).lstrip()
        text = text[:at] + code + text[at + len("raise NotImplementedError") :]
    return text


def assert_clean(*files):
    """By ruff's own rules, by this project's, and by strict mypy."""
    cache = os.path.join(os.environ["TLACONFORM_CACHE_DIR"], "mypy")
    for command in (
        ["ruff", "check", "--no-cache", "--isolated"],
        ["ruff", "check", "--no-cache", "--config", ROOT / "pyproject.toml"],
        ["mypy", "--strict", "--config-file=", "--cache-dir", cache],
    ):
        done = subprocess.run(
            [sys.executable, "-m", *command, *files],
            cwd=files[0].parent,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
