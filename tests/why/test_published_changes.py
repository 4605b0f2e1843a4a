"""After a change of meaning in the published SetupContracts, `why` reaches the changed conjunct."""

import pytest

import tlaconform
from support import ROOT

# Each change replaces a few characters, where they first occur in one definition.
CHANGES = {
    "setup-steps": [
        ("SetupStandardNext", "+ 5", "+ 6"),
        ("SetupStandardNext", 'Player = "SideA"', 'Player = "SideB"'),
        ("ExtraLockedProfileSet", "~before.locked", "before.locked"),
    ],
    "setup-operators": [
        ("SetupStandardNext", "1, 5)", "1, 4)"),
        ("SetupStart", "FALSE", "TRUE"),
        ("SetupSuccessor", '-> "Done"', '-> "Over"'),
        ("SetupCounterController", '-> "SideA"', '-> "SideB"'),
        ("SetupRolesLegal", "= 2", "= 3"),
        ("SetupInitialProfilesLegal", "side = p", "side # p"),
        ("ExtraProfileReplacement", '"NA"', '"Down"'),
        ("ExtraSideBProfilesLegal", 'side = "SideB"', 'side = "SideA"'),
        ("ExtraThreeTraitsSelection", "= 3", "= 4"),
    ],
}


@pytest.mark.parametrize(("suite", "changes"), CHANGES.items(), ids=CHANGES)
def test_the_last_reason_is_on_the_changed_line(shared, tmp_path, suite, changes):
    text = (shared / "reference-profile/SetupContracts.tla").read_text(encoding="utf-8")
    changed = {}
    for definition, old, new in changes:
        at = text.index(old, text.index(f"\n{definition}("))
        text = text[:at] + new + text[at + len(old) :]
        changed[text.count("\n", 0, at) + 1] = new
    (file := tmp_path / "SetupContracts.tla").write_text(text, encoding="utf-8")
    report = tlaconform.check(suite, project=ROOT / "pyproject.toml", modules=[file], walks=0)
    deciding = [each["why"][-1] for each in report["suites"][0]["mismatches"]]
    for line, new in changed.items():
        assert any(e["line"] == line and new in e["text"] for e in deciding), (line, new)
