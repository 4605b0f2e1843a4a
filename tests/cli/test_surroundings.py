"""Trouble that lies outside the spec and the code is named as what it is."""

import os
import shutil
import subprocess
import sys

import pytest

from stubs_support import invoke
from support import module, run, write
from tlaconform import Recorder
from tlaconform.errors import TlaconformError
from tlaconform.tlc.locate import find_tlc

FULL = "/dev/full"
needs_full_disk = pytest.mark.skipif(not os.path.exists(FULL), reason="there is no /dev/full")


@pytest.fixture
def folder(tmp_path):
    body = "VARIABLE x\nInit == x = TRUE\nNext == x' = ~x"
    return write(tmp_path, {"M.tla": module("M", body), "M.cfg": "INIT Init NEXT Next"})


@pytest.mark.parametrize(("flag", "number"), [("--seed", 2**63), ("--depth", 2**31)])
def test_a_number_that_tlc_cannot_take_is_refused(folder, flag, number):
    command = "trace", "M.tla", "-o", "m.json", "--simulate", 2
    done = invoke(folder, *command, flag, number)
    assert done.returncode == 2
    assert f"{flag} is out of the range" in done.stderr and f"to {number - 1}" in done.stderr


def test_the_most_negative_seed_is_taken(folder):
    command = "trace", "M.tla", "-o", "m.json", "--simulate", 2
    assert invoke(folder, *command, "--seed", -(2**63)).returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="a name cannot hold a colon")
@pytest.mark.parametrize("name", ["12:30", "Zürich"])
def test_the_jar_may_be_in_any_folder(folder, name):
    (folder / name).mkdir()
    jar = shutil.copy(find_tlc().jar, folder / name)
    done = run(folder, "trace", "M.tla", "-o", "m.json", "--jar", jar, env={"LC_ALL": "C"})
    assert done.returncode == 0 and "2 states" in done.output, done.output


@needs_full_disk
def test_a_log_that_cannot_be_written_is_named():
    log = Recorder(FULL)
    for act in (lambda: log.step("Put"), log.close):
        with pytest.raises(TlaconformError, match=f"{FULL}: cannot write this log: No space"):
            act()


@needs_full_disk
def test_output_that_cannot_be_written_is_named(folder):
    with open(FULL, "w") as full:
        command = [sys.executable, "-m", "tlaconform", "parse", "M.tla"]
        done = subprocess.run(command, cwd=folder, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: <stdout>: cannot write this output: No space")
