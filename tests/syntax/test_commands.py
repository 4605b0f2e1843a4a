import json

import pytest
from click import BadParameter
from click.testing import CliRunner

from tlaconform.cli import import_page, parse
from tlaconform.errors import TlaconformError

MODULE = """---- MODULE M ----
EXTENDS Naturals
VARIABLE x
Limit == 3
LOCAL Below(n) == LET top == Limit IN x + n < top
====
"""
PAGE = "Shop\n\nB · operator\n\nB == A + 1\n\nLink\n\nA · operator\n\nA == 1\n\nLink\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(command, *arguments, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(
                text if isinstance(text, bytes) else text.encode()
            )
        runner = CliRunner(catch_exceptions=False)
        return runner.invoke(command.command, arguments, standalone_mode=False)

    return invoke


def test_parse_lists_definitions(run, tmp_path):
    result = run(parse, "M.tla", "M.cfg", "--json", "out.json", M_tla=MODULE, M_cfg="INIT Limit")
    assert (result.return_value, result.stderr) == (0, "")
    assert "      5  LOCAL Below(n)\n" in result.stdout
    module, config = json.loads((tmp_path / "out.json").read_text())["files"]
    definitions = module["modules"][0]["definitions"]
    assert [(d["name"], d["uses"]) for d in definitions] == [
        ("Limit", []),
        ("Below", ["Limit", "x"]),
    ]
    assert config["config"]["INIT"] == ["Limit"]


def test_parse_reads_a_file_however_it_was_saved(run):
    clean = run(parse, "M.tla", M_tla=MODULE).output
    saved = MODULE.replace("3", "3\t\\* caf\xe9").replace("\n", "\r\n").rstrip().encode("latin-1")
    assert run(parse, "M.tla", M_tla=b"\xef\xbb\xbf" + saved).output == clean


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("Naturals", "Absent", "cannot find the module Absent"),
        ("Naturals", "Broken", "Broken.tla:1:1: expected a module"),
        ("MODULE M", "MODULE N", "named N"),
        ("== Limit", "== Limt", "M.tla:5:30: `Limt` is not defined"),
        ("== 3", "== Below(1)", "`Below` is used before"),
    ],
)
def test_parse_only_warns_of_what_is_not_syntax(run, old, new, warning):
    result = run(parse, "M.tla", M_tla=MODULE.replace(old, new), Broken_tla="?")
    assert (result.return_value, result.stderr.count("warning:")) == (0, 1)
    assert warning in result.stderr


def test_parse_goes_on_after_an_error(run, tmp_path):
    result = run(parse, "B.tla", "No.tla", "M.tla", "--json", "o", B_tla=MODULE[:-6], M_tla=MODULE)
    assert result.return_value == 1
    assert "1 of 3 files are valid" in result.stdout
    assert json.loads((tmp_path / "o").read_text())["files"][0]["error"]["line"] == 5
    assert run(parse, "No.tla", "M.tla").return_value == 2


def test_parse_lists_only_the_first_unknown_names(run):
    unknown = ", ".join(f"u{number}" for number in range(50))
    result = run(parse, "M.tla", M_tla=MODULE.replace("3", f"{{{unknown}}}"))
    assert result.stderr.count("is not defined") == 20
    assert "only the first 20" in result.stderr


def test_a_file_cannot_send_codes_to_the_terminal(run):
    files = {"M_tla": MODULE.replace("3", "\a"), "M_cfg": 'CONSTANT A = "\a"'}
    result = run(parse, "M.tla", "M.cfg", **files)
    assert ("\a" in result.output, result.output.count("\\x07")) == (False, 2)


def test_json_is_not_written_over_a_module(run, tmp_path):
    with pytest.raises(BadParameter, match="named like a source file"):
        run(parse, "--json", "A.tla", "M.tla", A_tla=MODULE, M_tla=MODULE)
    assert (tmp_path / "A.tla").read_text(encoding="utf-8") == MODULE


def test_import_writes_a_module_that_parses_cleanly(run):
    assert run(import_page, "p.txt", "-o", "Shop.tla", p_txt=PAGE).return_value == 0
    result = run(parse, "Shop.tla")
    assert (result.stderr, result.stdout.split()[-3::2]) == ("", ["A", "B"])
    assert "file named Shop.tla" in run(import_page, "p.txt", "-o", "Other.tla").stderr


@pytest.mark.parametrize(("command", "option"), [(import_page, "-o"), (parse, "--json")])
def test_an_input_is_never_overwritten(run, tmp_path, command, option):
    with pytest.raises(TlaconformError, match="would replace"):
        run(command, "p.txt", option, "./p.txt", p_txt=PAGE)
    assert (tmp_path / "p.txt").read_text(encoding="utf-8") == PAGE
