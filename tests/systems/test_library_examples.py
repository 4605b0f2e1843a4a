"""The standard library agrees with our specs of it, and a fault in its use is found."""

import pytest

# The suite, the text of its driver that is replaced, the fault, and all that must be blamed.
FAULTS = {
    "last-in-first-out": ("queue-steps", "queue.Queue(maxsize", "queue.LifoQueue(maxsize", "Get"),
    "unbounded": ("queue-steps", 'maxsize=constants["MaxSize"]', "", "Put"),
    "autocommit": (
        "sqlite-steps",
        "writer = sqlite3.connect(file)",
        "writer = sqlite3.connect(file, isolation_level=None)",
        "Insert Update Delete",
    ),
    "no-primary-key": ("sqlite-steps", " PRIMARY KEY", "", "Insert"),
}


@pytest.mark.parametrize(
    ("name", "states", "transitions"), [("queue-steps", 199, 516), ("sqlite-steps", 162, 1944)]
)
def test_the_library_agrees(project, name, states, transitions):
    done = project.check(name)
    assert done.returncode == 0, done.output
    (suite,) = done.json["suites"]
    assert suite["states"] == states
    assert suite["checked"] == suite["transitions"] == transitions


@pytest.mark.parametrize(("suite", "old", "new", "blamed"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found_and_named(project, suite, old, new, blamed):
    project.edit(f"python_impl/{suite.partition('-')[0]}/driver.py", old, new)
    done = project.check(suite, "--walks", 0)
    assert done.returncode == 1, done.output
    assert done.blamed == set(blamed.split())
