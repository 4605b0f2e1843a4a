"""The runner of the tests' commands must not let a command that hangs pass for one that failed."""

import os
import subprocess

import pytest

from warm_python import run_in_server


@pytest.mark.skipif(not hasattr(os, "fork"), reason="The runner needs `fork`.")
def test_a_command_that_hangs_raises_and_the_next_one_runs(tmp_path):
    os.mkfifo(tmp_path / "M.tla")  # Nothing writes to it, so reading it never ends.
    with pytest.raises(subprocess.TimeoutExpired):
        run_in_server(["parse", "M.tla"], tmp_path, dict(os.environ), timeout=1)
    assert run_in_server(["--help"], tmp_path, dict(os.environ), timeout=900).returncode == 0
