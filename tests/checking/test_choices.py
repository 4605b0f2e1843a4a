"""Hidden variables, several allowed results, choices inside actions, and outer definitions."""

import random
from dataclasses import dataclass

import pytest

from models import SPECS
from tlaconform import ModelValue

SECRET, MAIL = SPECS / "Secret.tla", SPECS / "Mail.tla"


class Coin:
    """Reads nothing of the initial state, and makes its own choices."""

    def __init__(self, state):
        self.secret, self.stage, self.shown = "tails", "new", "none"

    def toss(self):
        self.secret, self.stage = "heads", "tossed"

    def show(self):
        self.stage, self.shown = "shown", self.secret

    def again(self):
        self.shown = self.secret

    def state(self):
        return {"stage": self.stage, "shown": self.shown}


def test_every_state_that_fits_is_kept(check):
    suite = check(Coin, SECRET)
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", False)
    assert "variables that state() leaves out: secret" in suite["not_checked"]


def test_code_that_chooses_at_random_raises_no_false_alarm(check):
    chance = random.Random(1)

    class Tossed(Coin):
        def toss(self):
            self.secret, self.stage = chance.choice(["heads", "tails"]), "tossed"

    assert check(Tossed, SECRET)["verdict"] == "agree"


def test_what_was_shown_once_rules_the_other_states_out(check):
    class Fickle(Coin):
        def again(self):
            self.shown = "heads" if self.shown == "tails" else "tails"

    assert {each["action"] for each in check(Fickle, SECRET)["mismatches"]} == {"Again"}


def test_a_hidden_variable_that_the_code_has_read_binds_it(check):
    class Contrary(Coin):
        def __init__(self, state):
            super().__init__(state)
            self.secret = "heads" if state["secret"] == "tails" else "tails"

    assert check(Contrary, SECRET)["mismatches"][0]["action"] == "Show"


def test_so_does_one_that_it_keeps_to_read_later(check):
    class Lazy(Coin):
        def __init__(self, state):
            super().__init__(state)
            self.start = state

        def show(self):
            if self.stage == "new":
                self.secret = "heads" if self.start["secret"] == "tails" else "tails"
            super().show()

    assert check(Lazy, SECRET)["mismatches"][0]["action"] == "Show"


class Gambler:
    def __init__(self):
        self.stage = "new"

    def toss(self):
        self.stage = "tossed"

    def collect(self):
        raise LookupError("lost")

    def state(self):
        return {"stage": self.stage}


def test_an_exception_that_a_hidden_variable_may_excuse_is_undecided_without_rejects(check):
    suite = check(Gambler, SPECS / "Bet.tla")
    (error,) = suite["errors"]
    assert (suite["verdict"], error["detail"]) == ("error", "after Init, Toss, Collect")
    assert 'add rejects = {"Collect": (LookupError,)}' in error["fix"]
    strict = type("Strict", (Gambler,), {"rejects": {"Collect": LookupError}})
    assert "Collect was never compared" in check(strict, SPECS / "Bet.tla")["errors"][0]["message"]


def test_a_result_that_only_an_unexplored_state_could_allow_is_undecided(check):
    class Odd(Gambler):
        def collect(self):
            self.stage = "odd"

    suite = check(Odd, SPECS / "Bet.tla", max_states=2)
    (error,) = suite["errors"]
    assert "a state that TLC did not explore" in error["message"] and "--budget" in error["fix"]


@dataclass(frozen=True)
class Letter:
    to: str
    n: int


class Post:
    def __init__(self):
        self.box, self.reader, self.count, self.last = set(), None, 0, 0

    def send(self, user: str, n):
        self.box.add(Letter(user, n))
        self.count, self.last = self.count + 1, n

    def read(self, user: str, mail: Letter):
        self.box.remove(mail)
        self.reader = user

    def close_(self):
        self.reader = None

    def state(self):
        log = {"count": self.count, "last": self.last}
        return {"box": self.box, "reader": self.reader, "log": log}


class OwnMind(Post):
    def send(self, user):
        super().send(str(user), 1)

    def read(self, user):
        super().read(str(user), next(each for each in self.box if each.to == str(user)))


def test_choices_go_by_keyword_and_a_stutter_needs_no_method(check):
    suite = check(Post, MAIL, none="Nobody")
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", True)


def test_a_choice_that_was_passed_binds_the_code(check):
    class Deaf(Post):
        def send(self, user: str, n):
            super().send(user, 1)

    (mismatch, *_) = check(Deaf, MAIL, none="Nobody")["mismatches"]
    assert mismatch["trace"][-1]["choices"] == {"n": 2}


def test_a_choice_that_is_not_named_is_the_codes_own(check):
    suite = check(OwnMind, MAIL, none="Nobody")
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", False)
    assert any(gap.startswith("not exercised: Send(ann)") for gap in suite["not_checked"])


@pytest.mark.parametrize(("step", "verdict"), [(1, "agree"), (2, "disagree")])
def test_a_method_may_stand_for_an_outer_definition(check, step, verdict):
    class Outer(OwnMind):
        send = read = None

        def act(self, user):
            assert isinstance(user, ModelValue)
            if self.count < 2:
                Post.send(self, str(user), 1)
                self.count += step - 1
            else:
                mail = next(each for each in self.box if each.to == str(user))
                Post.read(self, str(user), mail)

    suite = check(Outer, MAIL, none="Nobody")
    assert suite["verdict"] == verdict
    assert all(each["action"] == "Act" for each in suite["mismatches"])


def test_refusals_that_cannot_be_tried_are_named(check):
    class Strict(Post):
        rejects = {"Read": KeyError}  # noqa: RUF012

    gaps = check(Strict, MAIL, none="Nobody")["not_checked"]
    assert any(gap.startswith("refusals of Read: its method requires a choice") for gap in gaps)


@pytest.mark.parametrize(
    ("listed", "verdict"),
    [
        (["Act"], "disagree"),
        (["Send", "Read"], "disagree"),
        (["Send"], "agree"),
        (["Read"], "agree"),
    ],
)
def test_an_outer_method_must_refuse_if_rejects_covers_all_under_it(check, listed, verdict):
    class Lax(OwnMind):
        send = read = None
        rejects = dict.fromkeys(listed, KeyError)

        def act(self, user):
            if self.count < 2:
                OwnMind.send(self, user)
            elif any(each.to == str(user) for each in self.box):
                OwnMind.read(self, user)

    assert check(Lax, MAIL, none="Nobody")["verdict"] == verdict


class Dial:
    def __init__(self, state):
        self.n = state["n"]

    def up(self):
        self.n += 1

    def next(self):
        self.n = 0

    def forgotten(self): ...

    def state(self):
        return {"n": self.n}


def test_a_guard_outside_the_action_and_an_action_outside_next_are_named(check):
    suite = check(type("Strict", (Dial,), {"rejects": {"Up": ValueError}}), SPECS / "Dial.tla")
    assert suite["not_checked"] == ["refusals of Up: Next offers it only where it is enabled"]
    assert suite["notices"] == ["forgotten() is never called: Next does not use Forgotten"]


@pytest.mark.parametrize("step", [lambda n: (n + 1) % 3, lambda n: n], ids=["sibling", "stutter"])
def test_the_method_of_a_branch_without_a_name_may_take_no_other_branch(check, step):
    class Confused(Dial):
        def next(self):
            self.n = step(self.n)

    assert check(Confused, SPECS / "Dial.tla")["mismatches"][0]["action"] == "Next"


def test_ignored_paths_are_named_and_the_rest_is_compared(check):
    class Vague(Post):
        def state(self):
            return super().state() | {"log": {"count": self.count, "last": 0.5}}

    suite = check(Vague, MAIL, none="Nobody", ignore="log.last")
    assert suite["verdict"] == "agree" and "ignored paths: log.last" in suite["not_checked"]

    class Wrong(Vague):
        def close_(self):
            self.reader, self.count = None, 0

    suite = check(Wrong, MAIL, none="Nobody", ignore="log.last")
    assert suite["mismatches"][0]["path"] == "log.count"


def test_none_without_its_key_is_an_error_with_the_path(check):
    suite = check(Post, MAIL)
    assert (suite["verdict"], suite["checked"]) == ("error", 0)
    assert "at reader" in suite["errors"][0]["message"]


def test_a_list_for_a_set_is_a_mismatch(check):
    class Listed(Post):
        def state(self):
            return super().state() | {"box": list(self.box)}

    assert check(Listed, MAIL, none="Nobody")["mismatches"][0]["path"] == "box"


def test_an_annotated_class_may_take_some_of_the_variables(check):
    @dataclass
    class Start:
        stage: str

    class Typed(Coin):
        def __init__(self, state: Start):
            super().__init__(state)
            self.stage = state.stage

    assert check(Typed, SECRET)["verdict"] == "agree"
