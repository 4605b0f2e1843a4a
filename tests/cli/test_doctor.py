import zipfile

from click.testing import CliRunner

from tlaconform.cli.doctor import command
from tlaconform.tlc.locate import find_tlc


def doctor(*arguments):
    result = CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False)
    return result.return_value, result.output


def test_a_healthy_installation():
    code, output = doctor()
    assert code == 0
    tlc = find_tlc()
    for fact in ("Python", "Java", "Cache", tlc.description, str(tlc.jar), "ok, 3 states"):
        assert fact in output
    assert "Link        ok" in output
    assert "any TLC may have others" in output


def test_every_problem_is_shown_with_its_fix(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TLACONFORM_CACHE_DIR", str(tmp_path / "file" / "cache"))
    code, output = doctor("--jar", str(tmp_path / "absent.jar"))
    assert code == 2
    assert output.count("FAILED") == output.count("fix: ") == 2


def test_a_jar_that_starts_but_cannot_check_a_model(tmp_path):
    with zipfile.ZipFile(find_tlc().jar) as whole, zipfile.ZipFile(tmp_path / "a.jar", "w") as part:
        for name in whole.namelist():
            if not name.endswith("/Naturals.tla"):
                part.writestr(name, whole.read(name))
    code, output = doctor("--jar", str(tmp_path / "a.jar"))
    assert code == 2
    assert "FAILED: TLC failed on a tiny model" in output
    assert "Naturals" in output


def test_a_jar_that_checks_a_model_but_cannot_serve_the_link(tmp_path):
    with zipfile.ZipFile(find_tlc().jar) as whole, zipfile.ZipFile(tmp_path / "a.jar", "w") as part:
        for name in whole.namelist():  # the link sets the field `level` of a state
            data = whole.read(name)
            is_code = name.startswith("tlc2/tool/") and name.endswith(".class")
            part.writestr(name, data.replace(b"\0\5level", b"\0\5depth") if is_code else data)
    code, output = doctor("--jar", str(tmp_path / "a.jar"))
    assert code == 2
    assert "ok, 3 states" in output
    assert "Link        FAILED" in output
