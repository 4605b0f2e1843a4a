"""Logs in another format, as a suite and under pytest."""

import subprocess

import pytest

import tlaconform
from logs_support import write_logs, write_mail
from support import run, run_json, write
from tlaconform.pytest_plugin import assert_logs_agree

PROJECT = {
    "pyproject.toml": """
        [tool.tlaconform.suites.mail]
        spec = "Mail.tla"
        logs = ["n?.jsonl"]
        convert = "events.py:convert"
        internal = ["Deliver"]
        returns = { Read = "Head(inbox).fromNode" }
    """,
    "events.py": """
        def convert(event, path):
            if event["event"] == "sent":
                return {"action": "Send", "args": (path.stem,), "time": event["at"]}
            if event["event"] == "read":
                return {"action": "Read", "result": event["from"], "time": event["at"]}
    """,
    "test_mail.py": """
        from tlaconform.pytest_plugin import suite_tests

        test_mail = suite_tests("mail")
    """,
}


@pytest.fixture
def project(tmp_path):
    write_logs(
        write(write_mail(tmp_path), PROJECT),
        n1=[{"event": "started"}, {"event": "sent", "at": 1}],
        n2=[{"event": "sent", "at": 2}, {"event": "read", "from": "n1", "at": 3}],
    )
    return tmp_path


def test_a_revision_that_the_logs_no_longer_fit_is_in_every_report(project):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-q", "-m", "First"]:
        subprocess.run([*git, *words], cwd=project, check=True)
    spec = project / "Mail.tla"
    spec.write_text(spec.read_text().replace("[fromNode |-> n]", "[fromNode |-> 0]"))
    reports = ["--junit", "tests.xml", "--html", "page.html", "--repro", "repro"]
    done = run_json(project, "regress", "HEAD", *reports, env={"GITHUB_ACTIONS": "true"})
    (suite,) = done.json["suites"]
    assert (done.returncode, suite["validation"]["unexplained"]["kind"]) == (1, "returned")
    assert [(e["file"], e["line"], e["caused_by_revision"]) for e in suite["mismatches"]] == [
        ("n2.jsonl", 2, True)
    ]
    said = "the spec does not allow Read to give this result"
    assert f"n2.jsonl:2: {said}" in done.stdout and "::error file=n2.jsonl,line=2" in done.stdout
    assert all(said in (project / name).read_text() for name in reports[1:4:2])


def test_check_runs_the_suite_and_commands_that_need_code_refuse_it(project):
    done = run(project, "check", "--strict")
    assert done.returncode == 0 and "mail: agree, Mail allows 2 logs, 3 lines" in done.stdout
    assert "lines that the converter has dropped: 1" in done.stdout
    for command in "mutate", "trace":
        assert "the suite mail has logs, and no code" in run(project, command, "mail").stderr


def test_a_suite_of_logs_is_one_test(project, pytester):
    write_logs(project, n2=[{"event": "read", "from": "n1", "at": 0}])
    result = pytester.runpytest_subprocess(project, "-p", "no:cacheprovider")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*n2.jsonl:1: the spec does not allow Read here"])


def test_a_test_fails_with_the_report(project):
    def convert(event):
        return {"action": "Read"} if event["event"] == "sent" else None

    with pytest.raises(AssertionError, match=r"(?s)n1.jsonl:2: .*inbox # <<>>"):
        assert_logs_agree(project / "n1.jsonl", spec=project / "Mail.tla", convert=convert)


def test_the_suites_own_logs_do_not_stand_in_for_logs_that_are_missing(project):
    with pytest.raises(tlaconform.TlaconformError, match="the list of logs is empty"):
        tlaconform.validate(project.glob("run/*"), "mail", project=project / "pyproject.toml")


@pytest.mark.parametrize(
    ("convert", "message"),
    [
        (lambda event: event["at"], "n1.jsonl:1: the converter fails on this line: KeyError"),
        (lambda event: [], "n1.jsonl:1: the converter returns a list"),
        (lambda event: {"action": "Send", "args": [b""]}, "n1.jsonl:1: args[1] is a bytes"),
        (lambda event: None, "the converter has dropped every line"),
        ("json:decoder", "the converter json:decoder is no function"),
    ],
)
def test_a_bad_converter_is_an_error(project, convert, message):
    result = tlaconform.validate("mail", project=project / "pyproject.toml", convert=convert)
    assert message in result["error"]


def test_a_key_about_code_is_refused(project):
    with (project / "pyproject.toml").open("a") as file:
        file.write('ignore = ["wire"]\n')
    assert "pyproject.toml:7: the suite mail has logs, so ignore" in run(project, "check").stderr
