import psutil
import pytest

import tlaconform
from crashes_support import DATA, impl_of
from support import run


@pytest.fixture(scope="session")
def trace_of(tmp_path_factory):
    """Gives TLC's graph of a spec as a file. A run against that needs no Java for its `why`."""
    folder = tmp_path_factory.mktemp("traces")

    def trace(spec):
        if not (file := folder / f"{spec}.json").exists():
            returns = ["--returns", "Add=count'"] * (spec == "Count")
            done = run(folder, "trace", DATA / f"{spec}.tla", "-o", file, *returns)
            assert done.returncode == 0, done.output
        return file

    return trace


@pytest.fixture
def check(trace_of, monkeypatch):
    """The JSON of one run in this process, which must leave no child behind."""

    def replay(spec, driver, *, faulty=False, **options):
        trace = trace_of(spec)
        monkeypatch.setenv("FAULTY", "1" * faulty)
        impl = impl_of(driver) if isinstance(driver, str) else driver
        before = set(psutil.Process().children())
        (suite,) = tlaconform.replay_traces(trace, impl=impl, **{"walks": 0} | options)["suites"]
        assert before.issuperset(psutil.Process().children())
        return suite

    return replay
