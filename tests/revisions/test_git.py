"""A revision's files are those that git holds for it, or else nothing is said of their changes."""

import hashlib
import shutil
import subprocess

import pytest

from support import module, run, run_json, write
from tlaconform.revisions.git import checked_out
from tlaconform.revisions.trees import NotInGit

COUNTER = "EXTENDS Naturals\nVARIABLE n\nInit == n = 0\nUp == n' = (n + 1) % {}\nNext == Up"
CODE = """
    class Counter:
        n = 0
        def up(self): self.n = (self.n + 1) % 3
        def state(self): return {"n": self.n}
"""


def git(folder, *args):
    settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
    settings += ["protocol.file.allow=always", "core.hooksPath=no-hooks"]
    options = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *options, *args], cwd=folder, check=True, capture_output=True)


def commit_in(folder):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "A revision")


def counter(folder, size):
    files = {"C.tla": module("C", COUNTER.format(size)), "C.cfg": "INIT Init NEXT Next"}
    return write(folder, files)


def application(folder, spec, more=""):
    suite = f'[tool.tlaconform.suites.c]\nspec = "{spec}"\nimpl = "counter.py"\n{more}'
    return write(folder, {"counter.py": CODE, "pyproject.toml": suite})


def text_at(revision, path):
    with checked_out(revision, path.cwd()) as checkout:
        return checkout.required_file(path).read_text()


@pytest.fixture
def app(tmp_path, monkeypatch):
    """Its spec is in a submodule of a submodule, and its last commit moves both."""
    commit_in(counter(tmp_path / "inner", 3))
    for outer, inner in ("vendor", "inner"), ("app", "vendor"):
        git(tmp_path, "init", outer)
        git(tmp_path / outer, "submodule", "add", f"../{inner}", inner)
        if outer == "app":
            application(tmp_path / outer, "vendor/inner/C.tla")
        commit_in(tmp_path / outer)
    app = tmp_path / "app"
    git(app, "submodule", "update", "--init", "--recursive")
    counter(app / "vendor/inner", 4)
    for folder in "vendor/inner", "vendor", ".":
        commit_in(app / folder)
    monkeypatch.chdir(app)
    return app


def test_a_spec_in_a_submodule_is_read_at_the_revision_s_commit(app):
    done = run_json(app, "regress", "HEAD~1")
    assert (done.returncode, done.json["diff"]["changed"]) == (1, ["Up"])
    assert done.json["suites"][0]["mismatches"][0]["caused_by_revision"]
    spec = "vendor/inner/C.tla"
    assert [run(app, "diff", f"{rev}:{spec}", spec).returncode for rev in ("HEAD~1", "HEAD")] == [
        1,
        0,
    ]


def test_a_submodule_that_was_removed_is_still_read(app):
    git(app, "rm", "vendor")
    assert "% 3" in text_at("HEAD~1", app / "vendor/inner/C.tla")


def test_a_submodule_without_that_commit_is_refused(app):
    shutil.rmtree(app / ".git/modules/vendor/modules")
    (app / "vendor/inner/.git").unlink()
    done = run(app, "regress", "HEAD~1")
    assert (done.returncode, "git submodule update" in done.stderr) == (2, True), done.output


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ("ignored/C.tla", "it was not committed"),
        ("../outside/C.tla", "outside the repository"),
        ("linked/C.tla", "outside the repository"),
        ("Model.tla", "outside the repository"),
    ],
)
def test_a_spec_that_git_does_not_hold_is_refused(tmp_path, spec, why):
    app, outside = application(tmp_path / "app", spec), counter(tmp_path / "outside", 3)
    counter(app / "ignored", 3)
    write(app, {".gitignore": "ignored", "Model.tla": module("Model", "EXTENDS C")})
    shutil.copy(outside / "C.cfg", app / "Model.cfg")
    (app / "linked").symlink_to(outside)
    (app / "C.tla").symlink_to(outside / "C.tla")
    commit_in(app)
    done = run(app, "regress", "HEAD")
    assert (done.returncode, why in done.stderr) == (2, True), done.output


def test_a_library_outside_the_repository_is_taken_as_it_is(tmp_path):
    app = application(tmp_path / "app", "Model.tla", 'library = ["../outside"]')
    shutil.copy(counter(tmp_path / "outside", 3) / "C.cfg", app / "Model.cfg")
    commit_in(write(app, {"Model.tla": module("Model", "EXTENDS C")}))
    done = run(app, "regress", "HEAD")
    assert (done.returncode, "taken as it is now" in done.stdout) == (0, True), done.output


def test_a_link_to_a_folder_leads_where_it_led_then(tmp_path, commit):
    counter(tmp_path / "v1", 3)
    counter(tmp_path / "v2", 4)
    (tmp_path / "current").symlink_to("v1")
    commit()
    (tmp_path / "current").unlink()
    (tmp_path / "current").symlink_to("v2")
    assert "% 3" in text_at("HEAD", tmp_path / "current/C.tla")


def test_a_file_in_lfs_is_read_from_the_store_or_refused(tmp_path, commit):
    name = hashlib.sha256(b"text").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 4\n"
    write(tmp_path, {"C.tla": pointer})
    commit()
    with pytest.raises(NotInGit, match="Git LFS"):
        text_at("HEAD", tmp_path / "C.tla")
    write(tmp_path, {f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": "text"})
    assert text_at("HEAD", tmp_path / "C.tla") == "text"
