"""The job service and the logs of pysyncobj agree, and each planted fault is found."""

import subprocess
import sys

import pytest

SERVICE = "python_impl/jobs/service.py"
# The text that is replaced, the fault, and the kind and the action that must be among those blamed.
SERVICE_FAULTS = {
    "201-for-409": ("HTTPStatus.CONFLICT", "HTTPStatus.CREATED", "returned Submit"),
    "names-another-job": ('{"job": job}', '{"job": waiting[-1]}', "returned Look"),
    "hands-a-job-out-twice": ('phase == "waiting"', 'phase != "done"', "accepted Claim"),
    "anyone-may-finish": (
        "self._workers.get(job) != worker",
        "job not in self._workers",
        "accepted Finish",
    ),
}


def test_the_service_agrees_through_its_responses(project):
    (suite,) = project.check("jobs-responses").json["suites"]
    assert suite["verdict"] == "agree"
    assert (suite["checked"], suite["transitions"], suite["refusals"]) == (130, 130, 122)


@pytest.mark.parametrize(("old", "new", "blamed"), SERVICE_FAULTS.values(), ids=SERVICE_FAULTS)
def test_a_fault_of_the_service_is_found(project, old, new, blamed):
    project.edit(SERVICE, old, new)
    action = blamed.split()[1]
    only = [] if action == "Look" else ["--only", action]  # that fault takes a longer history
    (suite,) = project.check("jobs-responses", *only).json["suites"]
    assert blamed in [f"{each['kind']} {each['action']}" for each in suite["mismatches"]]


def record_a_cluster(project):
    """Three processes elect leaders over loopback. Their logs take the place of the example's."""
    command = [sys.executable, "-m", "python_impl.election.cluster", "python_impl/election/logs"]
    subprocess.run(command, cwd=project.folder, check=True)


def test_the_logs_of_a_real_cluster_agree(project):
    record_a_cluster(project)
    (suite,) = project.check("election-logs").json["suites"]
    assert suite["verdict"] == "agree"
    assert [each["lines"] > 1 for each in suite["validation"]["logs"]] == [True] * 3


def test_a_double_vote_in_a_real_cluster_is_refused(project):
    project.edit_pysyncobj("if self.__votedForNodeId is not None:", "if False:")
    record_a_cluster(project)
    done = project.check("election-logs")
    assert done.blamed == {"Receive"}
    assert "is false: votedFor[message.receiver] = Nobody" in done.stdout
