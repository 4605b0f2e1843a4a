"""`diff` and `regress` search generated cases for a witness where no case reaches a change."""

import pytest

from support import module, run_json, write

# Each change replaces a few characters, wherever they occur in one definition.
CHANGES = {
    "SetupStandardNext": [(">= 5", ">= 6"), ("1, 5)", "1, 6)"), (", 6, Len", ", 7, Len")],
    "SetupCardController": [('"Objective" /\\ o.zone = "SideB', '"Plan" /\\ o.zone = "SideB')],
    "SetupCounterController": [("o.host # 0", "o.host > 1")],
    "SetupInitialProfilesLegal": [("side = p", "side # p")],
    "SetupRolesLegal": [("= 2", "= 3")],
    "SetupViewType": [("-> Nat", "-> 0..9")],
    "DefaultActive": [('{"Action", "Plan"}', '{"Action"}')],
    "ExtraProfileReplacement": [('"NA"', '"Down"')],
    "ExtraSideBProfilesLegal": [("/\\ tournamentLegal(c)", "")],
    "ExtraThreeTraitsSelection": [("selected}) = 3", "selected}) >= 2")],
}


def witnesses(diff):
    return {each["subject"]: each for suite in diff["suites"] for each in suite["witnesses"]}


def test_ten_changes_of_the_published_module_get_a_witness_each(shared, tmp_path):
    old = shared / "reference-profile/SetupContracts.tla"
    definitions = old.read_text(encoding="utf-8").split("\n\n")
    for at, text in enumerate(definitions):
        for before, after in CHANGES.get(text.partition("(")[0], ()):
            assert before in text
            definitions[at] = definitions[at].replace(before, after)
    (tmp_path / "new.tla").write_text("\n\n".join(definitions), encoding="utf-8")
    diff = run_json(tmp_path, "diff", old, "new.tla").json
    assert witnesses(diff).keys() == CHANGES.keys()
    assert {each["behaviour"] for each in diff["changes"]} == {"differs"}


def bare_diff(folder, old, new):
    files = {"old.tla": module("M", old), "new.tla": module("M", new)}
    return run_json(write(folder, files), "diff", "old.tla", "new.tla", "--html=diff.html")


def test_finding_no_witness_is_reported_as_just_that(tmp_path):
    start = "EXTENDS Naturals\nFits(t, k) == "
    done = bare_diff(tmp_path, f"{start}k > 2 /\\ t[k] = 1", f"{start}t[k] = 1 /\\ k >= 3")
    (change,) = done.json["changes"]
    assert (done.returncode, done.json["behaviour"], change["behaviour"]) == (
        1,
        "unknown",
        "unknown",
    )
    assert change["reason"].startswith("no witness was found among")
    assert "No witness was found, which does not show" in done.stdout
    assert "only the old revision defines Fits" in done.stdout


def test_a_local_helper_is_tried_through_its_user_with_guessed_constants(tmp_path):
    text = "EXTENDS Naturals\nCONSTANT N\nLOCAL Big(n) == n > N + 400\n"
    text += "Fee(n) == IF Big(n) THEN 0 ELSE 1"
    done = bare_diff(tmp_path, text, text.replace("n > N", "n >= N"))
    witness = witnesses(done.json)["Fee"]
    assert (witness["args"], witness["old"], witness["new"]) == ([403], 1, 0)
    assert "the constants are guessed: N = 3" in done.stdout
    assert ">403<" in (tmp_path / "diff.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("cases", ["auto", "Cases.tla"])
def test_regress_finds_a_witness_that_no_written_case_has(tmp_path, commit, cases):
    rules = "EXTENDS Naturals\nHalf(n) == n \\div 2\nIsLarge(n) == n > 70"
    code = "def half(n): return n // 2 + (n == 2)\ndef is_large(n): return n > 70"
    suite = f'[tool.tlaconform.suites.a]\nspec = "M.tla"\ncases = "{cases}"\nimpl = "m.py"'
    files = {"M.tla": module("M", rules), "m.py": code, "pyproject.toml": suite}
    write(tmp_path, files | {"Cases.tla": module("Cases", "EXTENDS M\nHalfCases == 1..3")})
    commit()
    write(tmp_path, {"M.tla": module("M", rules.replace("> 70", ">= 70"))})
    report = run_json(tmp_path, "regress", "HEAD").json
    assert witnesses(report["diff"])["IsLarge"]["args"] == [70]
    caused = {e["action"]: e["caused_by_revision"] for e in report["suites"][0]["mismatches"]}
    assert caused == {"Half": False} | ({"IsLarge": True} if cases == "auto" else {})
