import pytest

import tlaconform
from models import QUEUE


@pytest.fixture
def check():
    """The JSON of the one suite that a driver and a spec make up."""

    def run(impl, spec=QUEUE, **options):
        (suite,) = tlaconform.check(spec, impl=impl, **options)["suites"]
        return suite

    return run
