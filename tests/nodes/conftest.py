import os

import psutil
import pytest

import tlaconform
from nodes_support import SPECS, spec_files
from support import write


def _forks():
    own = psutil.Process()
    alike = (each for each in own.children() if each.name() == own.name())
    return {each for each in alike if each.status() == "zombie" or each.cmdline() == own.cmdline()}


@pytest.fixture(scope="session")
def specs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specs")
    return {name: write(folder, spec_files(name)) / f"{name}.tla" for name in SPECS}


@pytest.fixture
def check(specs):
    """The JSON of one check in this process, which must leave no process and no folder."""

    def check_in_process(impl, spec="Count", **options):
        forks = _forks()
        options = {"schedules": 24} | options
        (suite,) = tlaconform.check(specs.get(spec, spec), impl=impl, **options)["suites"]
        assert forks >= _forks()
        assert not [name for name in os.listdir("/dev/shm") if f"-{os.getpid()}-" in name]
        return suite

    return check_in_process
