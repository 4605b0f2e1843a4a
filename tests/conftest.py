import gc
import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.servers import NotInstalled
from benchmarks.servers import servers as started_servers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the tests' processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["pytester"]
collect_ignore = ["data"]


def pytest_collection_finish():
    """The collector would go through all the tests again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """The folder of published inputs, which the repository does not hold."""
    folder = os.environ.get("TLACONFORM_TEST_DATA")
    if not folder:
        pytest.skip("TLACONFORM_TEST_DATA does not name the folder of published inputs")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def servers():
    """A Redis and a PostgreSQL, which the environment names. Drivers keep that from import."""
    with ExitStack() as stack:
        try:
            stack.enter_context(started_servers(["redis", "postgres"]))
        except NotInstalled as error:
            pytest.skip(str(error))
        yield


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests share one cache of TLC's results, and never touch the user's."""
    base = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base = base.parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TLACONFORM_CACHE_DIR", str(base / "cache"))
        patch.setenv("TLACONFORM_DATA_DIR", str(base / "data"))
        patch.setenv("TLACONFORM_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")  # the models are small
        patch.setenv("PYTEST_ADDOPTS", "-p no:hypothesispytest")  # for the tests' own pytest runs
        patch.delenv("GITHUB_ACTIONS", raising=False)
        yield
