import subprocess

import pytest


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """Makes `tmp_path` the current folder and a repository. A call commits all that is there."""
    monkeypatch.chdir(tmp_path)
    for name in "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE":
        monkeypatch.delenv(name, raising=False)

    def git(*args):
        settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        settings += ["-c", "commit.gpgsign=false", "-c", "core.hooksPath=no-hooks"]
        subprocess.run(["git", *settings, *args], cwd=tmp_path, check=True, capture_output=True)

    def commit_all():
        git("add", "--all")
        git("commit", "--message", "A revision")

    git("init")
    return commit_all
