"""pysyncobj, as nodes, keeps Raft's safety properties, and each planted fault is found."""

import pytest

from support import module, run_json, write

DRIVER, CONFIG = "python_impl/election/driver.py", "modules/election/Replication.cfg"
OLD_TERM_RUN = "schedule@ea2afa8e/90c38b6b/long:0-11n1.3386x1"
"""A server is cut off for a while, and the next leader brings it up to date batch by batch."""
RESTORED_TERM = "max(self.__raftLog.getCurrentTerm(), self.__getCurrentLogTerm())"

SAFETY = r"""
    EXTENDS raft
    CONSTANT Commands

    OneLeaderPerTerm ==
        \A s, t \in Server :
            state[s] = Leader /\ state[t] = Leader /\ currentTerm[s] = currentTerm[t] => s = t
    LogsMatch ==
        \A s, t \in Server : \A i \in DOMAIN log[s] \cap DOMAIN log[t] :
            log[s][i].term = log[t][i].term => SubSeq(log[s], 1, i) = SubSeq(log[t], 1, i)
    CommittedIsOnAQuorum ==
        \A s \in Server : \A i \in 1..commitIndex[s] :
            {t \in Server : i \in DOMAIN log[t] /\ log[t][i] = log[s][i]} \in Quorum
    TermsOnlyGrow == [][\A s \in Server : currentTerm'[s] >= currentTerm[s]]_currentTerm
"""
SAFETY_CONFIG = """
    CONSTANTS
        Server = {"a", "b", "c"}  Value = {"any"}  Commands = 2  Nil = Nil
        Follower = "follower"  Candidate = "candidate"  Leader = "leader"
        RequestVoteRequest = m1  RequestVoteResponse = m2
        AppendEntriesRequest = m3  AppendEntriesResponse = m4
    SPECIFICATION Spec
    INVARIANTS OneLeaderPerTerm LogsMatch CommittedIsOnAQuorum
    PROPERTY TermsOnlyGrow
"""
SAFETY_DRIVER = """
    from python_impl.election import driver

    class Driver(driver.RaftDriver):
        nodes = "Server"

        def __init__(self, constants, folder):
            super().__init__({**constants, "Servers": constants["Server"]}, folder)

        def node_state(self, id):
            term, role, log, commit = super().node_state(id).values()
            return {
                f"currentTerm[{id}]": term + 1,  # raft.tla counts terms from 1
                f"state[{id}]": role,
                f"log[{id}]": [entry | {"term": entry["term"] + 1} for entry in log],
                f"commitIndex[{id}]": commit,
            }
"""


def violated(done):
    return [mismatch["invariant"] for mismatch in done.json["suites"][0]["mismatches"]]


def test_pysyncobj_agrees_and_every_property_is_judged(project):
    done = project.check("election-nodes", "--schedules", 8)
    assert done.returncode == 0, done.output
    assert done.json["suites"][0]["crashes"] > 0
    checks = (project.folder / CONFIG).read_text(encoding="utf-8").partition("INVARIANTS")[2]
    names = [name for name in checks.split() if name != "PROPERTIES"]
    assert f"judged only by {', '.join(names)} (" in done.stdout


def test_a_leader_that_commits_an_entry_of_an_old_term_is_found(project):
    """It takes small batches. With those pysyncobj breaks other properties, which are left out."""
    project.edit(DRIVER, "autoTick=False,", "autoTick=False, appendEntriesBatchSizeBytes=30,")
    model = (project.folder / CONFIG).read_text(encoding="utf-8").partition("INVARIANTS")[0]
    write(project.folder, {CONFIG: f"{model}PROPERTY LeadersCommitTheirOwnTerm\n"})
    unmodified = project.check("election-nodes", "--schedules", 1, "--only", OLD_TERM_RUN)
    assert unmodified.returncode == 0, unmodified.output
    project.edit_pysyncobj("if commitTerm != self.__raftCurrentTerm:", "if False:")
    done = project.check("election-nodes", "--schedules", 3200, "--only", OLD_TERM_RUN)
    assert (done.returncode, violated(done)) == (1, ["LeadersCommitTheirOwnTerm"]), done.output


@pytest.fixture
def check_published(project, shared):
    """Checks the example's nodes against a module that extends the published raft.tla."""
    files = {"Safety.tla": module("Safety", SAFETY), "Safety.cfg": SAFETY_CONFIG}
    write(project.folder, files | {"safety.py": SAFETY_DRIVER})
    words = "check", "Safety.tla", "--impl=safety.py:Driver", "--invariants-only"
    library = "--library", shared / "published-specs"
    return lambda *options: run_json(project.folder, *words, *library, *options)


def test_pysyncobj_keeps_invariants_that_are_added_to_the_published_spec(check_published):
    done = check_published("--schedules", 8)
    assert done.returncode == 0, done.output
    assert "agree, no step was compared" in done.stdout
    assert "by OneLeaderPerTerm, LogsMatch, CommittedIsOnAQuorum, TermsOnlyGrow (" in done.stdout


def test_a_forgotten_term_breaks_a_property_added_to_the_published_spec(project, check_published):
    project.edit_pysyncobj(RESTORED_TERM, "0")
    done = check_published("--schedules", 200)
    assert (done.returncode, violated(done)) == (1, ["TermsOnlyGrow"]), done.output
