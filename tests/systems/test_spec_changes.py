"""A change of meaning in SetupContracts fails the suites, at the steps or operators it touches."""

import pytest

CONTRACTS = "modules/setup/SetupContracts.tla"
REVISION = "SetupContracts.tla"

# The suite, the text that is replaced, its replacement, and all that must be blamed.
CHANGES = {
    "six-units": ("setup-steps", "@[seat] + 5", "@[seat] + 6", "Proceed"),
    "a-second-redraw": ("setup-steps", "seat \\notin before.redrawn", "TRUE", "Redraw"),
    "an-override-may-go-anywhere": (
        "setup-operators", "SetupSuccessor(before.stage) = after.stage", "TRUE", "SetupNext"
    ),
    "another-kind-of-card": (
        "setup-operators",
        '"Support", "Technique"}',
        '"Support", "Technique", "Plan"}',
        "SetupSideBKinds SetupCardKindLegal",
    ),
    "three-players": ("setup-operators", "(players) = 2", "(players) >= 2", "SetupRolesLegal"),
    "objectives-follow-their-card": (
        "setup-operators",
        'THEN "SideA" ELSE sourceController',
        "THEN sourceController ELSE sourceController",
        "DefaultAbilityController",
    ),
    "hosted-markers-pay-too": (
        "setup-operators",
        "    /\\ IsLoose(o)\n",
        "",
        "SetupPlayerCounterCostException SetupMayUseForCost",
    ),
    "no-need-to-activate": ("setup-operators", "\\/ o.activated)", "\\/ TRUE)", "DefaultActive"),
    "locks-twice": ("setup-operators", "/\\ ~before.locked ", "", "ExtraLockedProfileSet"),
    "a-retired-profile-lies-face-down": (
        "setup-operators",
        '!.face[retired] = "NA"',
        '!.face[retired] = "Down"',
        "ExtraProfileReplacement",
    ),
    "traits-in-the-deck": (
        "setup-operators",
        "deckCards \\cap provided",
        "deckCards \\cap selected",
        "ExtraThreeTraitsInitialPartition",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("suite", "old", "new", "blamed"), CHANGES.values(), ids=CHANGES)
def test_a_change_of_meaning_is_found_and_named(project, suite, old, new, blamed):
    project.edit(CONTRACTS, old, new, to=REVISION)
    done = project.check(suite, "--module", REVISION, "--walks", 0)
    assert done.returncode == 1, done.output
    assert done.blamed == set(blamed.split())
    assert all(name in done.stdout for name in done.blamed)


def test_a_harmless_rewrite_agrees(project):
    project.edit(CONTRACTS, "Len(pile) >= HandSize", "~(HandSize > Len(pile))", to=REVISION)
    project.edit(REVISION, "@[seat] + 5", "2 + (* in two parts *) @[seat] + 3")
    done = project.check("setup-steps", "setup-operators", "--module", REVISION, "--walks", 0)
    assert done.returncode == 0, done.output


def test_ligretto_with_a_place_too_few_breaks_an_invariant(project):
    project.edit("modules/ligretto/Ligretto.tla", "1..(4 * n) |->", "1..(4 * n - 1) |->")
    done = project.check("ligretto-small")
    assert done.returncode == 2 and "APlaceForEveryOne" in done.output
