"""A fault in a system's Python code fails its suite, at the steps or operators that it touches."""

import pytest

# The suite, the file, the text that is replaced, the fault, and all that must be blamed.
FAULTS = {
    "four-units": (
        "setup-steps", "engine.py", "STARTING_UNITS = 5", "STARTING_UNITS = 4", "Proceed"
    ),
    "deals-from-a-short-deck": (
        "setup-steps", "engine.py", "len(pile) >= HAND_SIZE", "len(pile) >= 4", "Proceed"
    ),
    "forgets-the-shuffle": (
        "setup-steps", "engine.py", "self._finish(deck=dict(decks))", "self._finish()", "Shuffle"
    ),
    "redraws-when-denied": (
        "setup-steps", "engine.py", "require(seat not in state.redrawn,", "require(True,", "Redraw"
    ),
    "decides-out-of-turn": (
        "setup-steps",
        "engine.py",
        "REDRAWING.get(self.state.stage) is seat",
        "self.state.stage in REDRAWING",
        "KeepHand Redraw",
    ),
    "keeps-a-refused-override": (
        "setup-steps",
        "engine.py",
        "after = effect(self.state)\n        require(follows(self.state, after),",
        "before = self.state\n        after = self.state = effect(before)\n"
        "        require(follows(before, after),",
        "Override",
    ),
    "starts-face-down": (
        "setup-steps", "state.py", "(Seat, Face.UP)", "(Seat, Face.DOWN)", "Start"
    ),
    "starts-with-anything": (
        "setup-steps", "engine.py", "check_entry(profiles,", "(profiles,", "Start"
    ),
    "takes-a-profile-in-the-deck": (
        "setup-steps", "entry.py", "card.kind is not Kind.PROFILE and ", "", "Start"
    ),
    "starts-without-its-traits": (
        "setup-steps",
        "engine.py",
        'require(not self._traits_to_deploy, "side B',
        'require(True, "side B',
        "Proceed",
    ),
    "replaces-a-locked-profile": (
        "setup-steps", "engine.py", "seat not in self.locked,", "True,", "ReplaceProfile"
    ),
    "shows-side-a-the-spares": (
        "setup-views", "view.py", " if may_look_at_spare(seat, card, of_side_b)", "", "Init Start"
    ),
    "tells-what-is-in-the-deck": (
        "setup-views", "view.py", "*outside,", "*outside, *state.deck[seat],", "Init Start"
    ),
    "ignores-duplicates": (
        "setup-operators",
        "cards.py",
        "Counter(one) == Counter(other)",
        "len(one) == len(other) and set(one) == set(other)",
        "SetupPermutation SetupStandardNext",
    ),
    "takes-the-side-for-the-owner": (
        "setup-operators",
        "objects.py",
        "cards[obj.card].owner",
        "cards[obj.card].side",
        "SetupOwner SetupCardController",
    ),
    "gives-hosted-action-points-a-controller": (
        "setup-operators",
        "objects.py",
        "Kind.CAPACITY_LOSS):",
        "Kind.CAPACITY_LOSS) and obj.host == NO_HOST:",
        "SetupCounterController",
    ),
    "acts-before-the-game": (
        "setup-operators", "objects.py", "not game_started or ", "", "DefaultActive"
    ),
    "adds-a-key-where-except-does-not": (
        "setup-operators",
        "extras.py",
        "{card: changes.get(card, old) for card, old in table.items()}",
        "{**table, **changes}",
        "ExtraLockedProfileSet ExtraSelectableProfileSet ExtraProfileReplacement",
    ),
    "crashes-on-an-unknown-card": (
        "setup-operators",
        "cards.py",
        "cards.get(profile)",
        "cards[profile]",
        "SetupInitialProfilesLegal ExtraSideBProfilesLegal",
    ),
    "wraps-row-zero-round": (
        "ligretto-functions",
        "rules.py",
        "1 <= row_nr",
        "0 <= row_nr",
        "RowCard MoveLigrettoCardToRow",
    ),
    "turns-cards-after-the-win": (
        "ligretto-small",
        "game.py",
        "swap_discards(self._mover(color))",
        "swap_discards(self.players[color])",
        "TurnHand",
    ),
    "misses-a-diagonal": (
        "tictactoe-rules",
        "game.py",
        "falling, rising",
        "falling",
        "Lines WinsLocal Wins Finished Legal",
    ),
    "plays-on-after-the-win": (
        "tictactoe-size2", "game.py", "self.winner is not None or ", "", "Play"
    ),
    "never-costs-ten": (
        "cards-grammar", "generator.py", "range(11)", "range(10)", "Mana IsCard Yields"
    ),
    "makes-a-fourth-kind": (
        "cards-grammar",
        "generator.py",
        "list(Kind) if any_kind",
        '[*Kind, "weapon"] if any_kind',
        "IsCard",
    ),
    "aims-at-an-untargetable-spell": (
        "cards-effects", "table.py", "if is_held_spell and", "if False and", "Move Copy Transform"
    ),
    "spawns-for-the-wrong-owner": (
        "cards-effects", "table.py", "owner=side)", "owner=Side.SOUTH)", "Spawn"
    ),
}  # fmt: skip


@pytest.mark.parametrize(("suite", "file", "old", "new", "blamed"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found_and_named(project, suite, file, old, new, blamed):
    project.edit(f"python_impl/{suite.partition('-')[0]}/{file}", old, new)
    done = project.check(suite, "--recorded", "--walks", 0)
    assert done.returncode == 1, done.output
    assert done.blamed == set(blamed.split())
    assert all(name in done.stdout for name in done.blamed)


def test_a_harmless_rewrite_agrees(project):
    project.edit(
        "python_impl/setup/cards.py",
        "Counter(one) == Counter(other)",
        "sorted(one) == sorted(other)",
    )
    done = project.check("setup-steps", "setup-operators", "--recorded")
    assert done.returncode == 0, done.output
