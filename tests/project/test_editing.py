"""Adding a suite keeps all that `pyproject.toml` has."""

import tomllib

import pytest

from tlaconform.errors import TlaconformError
from tlaconform.project.editing import with_suites

NEW = {"spec": 'é "1"\x7f.tla', "actions": ["Go"], "max-states": 5}


def added(folder, old):
    (folder / "pyproject.toml").write_bytes(old)
    return with_suites(folder / "pyproject.toml", {"new suite": NEW})


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "# only a comment",
        "\ufeff[project]\nname   =   'x'  # mine\n",
        "[tool.ruff]\nx = 1\n\n# About the build.\n[build-system]\na = '''\n1'''\n",
        "[tool.tlaconform.suites]\na = { spec = 'A.tla' }\n",
        "[tool]\ntlaconform.suites.a.spec = 'A.tla'\nother = 1\n",
    ],
)
def test_every_byte_stays_and_the_suite_follows(tmp_path, text, end):
    old = text.replace("\n", end).encode()
    new = added(tmp_path, old)
    assert new.startswith(old)
    assert new.count(b"\r\n") == (new.count(b"\n") if b"\r\n" in old else 0)
    assert (
        tomllib.loads(new.decode("utf-8-sig"))["tool"]["tlaconform"]["suites"]["new suite"] == NEW
    )


@pytest.mark.parametrize("table", ["tool = {}", "[tool.tlaconform]\nsuites = { a = { x = 1 } }"])
def test_an_inline_table_gets_the_suite_inside(tmp_path, table):
    new = added(tmp_path, f"# above\n{table}  # beside\n".encode()).decode()
    assert new.startswith("# above\n") and new.endswith("  # beside\n")
    suites = tomllib.loads(new)["tool"]["tlaconform"]["suites"]
    assert suites == {"new suite": NEW} | ({"a": {"x": 1}} if "x = 1" in table else {})


def test_a_file_that_is_not_utf8_is_refused_with_the_lines_to_add(tmp_path):
    with pytest.raises(TlaconformError, match="save it as UTF-8") as raised:
        added(tmp_path, "# café\n".encode("latin-1"))
    assert '[tool.tlaconform.suites."new suite"]' in raised.value.detail
