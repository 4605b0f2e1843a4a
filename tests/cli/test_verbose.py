"""`--verbose` shows the debug records, and nothing shows them otherwise."""

import pytest

from models import QUEUE
from stubs_support import invoke
from support import ROOT, run, write

DRIVER = r"""
    import logging
    from models import QueueDriver

    logging.getLogger("tlaconform.worker").debug("\x1b[2J\n::error::from the worker")
"""


@pytest.mark.parametrize("args", [["--verbose", "check"], ["check", "--verbose"], ["check"]])
def test_before_or_after_the_command_and_only_then(tmp_path, args):
    write(tmp_path, {"pyproject.toml": ""})
    done = invoke(tmp_path, *args)
    record = "debug: tlaconform.project.suite: reading the suites of pyproject.toml"
    assert done.stderr.count(record) == args.count("--verbose")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_s_records_are_shown_and_escaped(tmp_path, method):
    write(tmp_path, {"driver.py": DRIVER, "models.py": (ROOT / "tests" / "models.py").read_text()})
    args = "check", QUEUE, "--impl", "driver.py:QueueDriver", "--verbose"
    done = run(tmp_path, *args, env={"TLACONFORM_START_METHOD": method})
    assert done.returncode == 0 and "debug:" not in done.stdout
    assert done.stderr.count("debug: tlaconform.worker: \\x1b[2J\n\\x3a:error::from") == 1
