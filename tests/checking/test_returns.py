"""`returns`, drivers without `state()`, and arguments that the code chooses."""

from functools import partial
from pathlib import Path

import pytest

from models import DESK, DeskService, QueueDriver, Restoring, ShownDesk, WrongTicket
from support import module, run, write


@pytest.fixture
def desk(check):
    return partial(check, spec=DESK, none="Nobody", walks=2)


def changed(base, **members):
    return type("Changed", (base,), members)


def found(suite):
    return {(each["kind"], each["action"]) for each in suite["mismatches"]}


class Returning(QueueDriver):
    returns = {"get": "Head(items)"}  # noqa: RUF012

    def get(self):
        super().get()
        return self.got


@pytest.mark.parametrize("bases", [(Returning,), (Returning, Restoring)], ids=["tour", "restore"])
def test_a_result_is_compared_on_every_step(check, bases):
    right = type("Right", bases, {})
    assert check(right)["exhaustive"]
    for result in (lambda got: 2, lambda got: None):
        suite = check(changed(right, get=lambda self, f=result: f(Returning.get(self))), walks=0)
        assert found(suite) == {("returned", "Get")}
        assert [suite["mismatches"][0][key] for key in ("path", "expected")] == ["result", 1]


def test_a_result_that_nothing_compares_is_listed(check):
    gaps = check(changed(Returning, returns={}))["not_checked"]
    assert "what these methods return: get; the driver's `returns` would compare that" in gaps
    assert not any("return" in each for each in check(Returning)["not_checked"])


def test_options_prevail_over_the_driver(check):
    assert check(changed(Returning, returns={"Get": "0"}), returns={"Get": "got'"})["exhaustive"]
    assert found(check(Returning, returns=["Get=got"])) == {("returned", "Get")}


def test_a_service_agrees_through_its_results_alone(desk):
    suite = desk(DeskService)
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", False)
    assert "variables of a driver without state(): waiting, owner" in suite["not_checked"]
    take = next(each for each in suite["coverage"] if each["name"] == "Take")
    assert take["not_exercised"] == 2  # where both tickets wait, it never picks the second
    assert take["refusals"] == 2 * 9  # two clerks, in each state in which no ticket waits


def keeps_no_owner(self, clerk):
    ticket = DeskService.take(self, clerk)
    self.owner[ticket] = "ann"
    return ticket


def takes_nothing(self, clerk):
    return DeskService.take(self, clerk) if self.waiting else 1


def picky(self, clerk):
    return DeskService.take(self, clerk) if 1 in self.waiting else {}[0]


@pytest.mark.parametrize(
    ("driver", "expected"),
    [
        (WrongTicket, ("returned", "Take")),
        (changed(DeskService, take=keeps_no_owner), ("returned", "Ask")),
        (changed(DeskService, take=takes_nothing), ("accepted", "Take")),
        (changed(DeskService, take=picky), ("refused", "Take")),
        (changed(DeskService, open=lambda s, t: DeskService.open(s, t) > 0), ("returned", "Open")),
    ],
    ids=["names another", "hidden effect", "no argument", "another argument", "TRUE for 1"],
)
def test_a_fault_is_found(desk, driver, expected):
    assert expected in found(desk(driver, walks=0))


def test_only_a_later_result_shows_a_wrong_hidden_step(check):
    """Without `state()`, the probes go by results."""

    class Outside:
        returns = Returning.returns

        def __init__(self):
            self.items = []

        def put(self, item):
            self.items.append(item)

        def get(self):
            return self.items.pop(0)

    class Faulty(Outside):
        def put(self, item):
            self.items.append(1 if self.items == [2] else item)

    assert check(Outside, walks=0)["exhaustive"]
    assert found(check(Faulty, walks=0)) == {("returned", "Get")}


def test_a_method_takes_the_first_arguments_unless_its_names_say_otherwise(desk):
    def first_only(self, number):
        self.waiting.remove(number)
        self.owner[number] = "bob"
        return number

    assert desk(changed(ShownDesk, take=first_only))["verdict"] == "agree"
    by_keyword = changed(ShownDesk, take=lambda self, *, clerk: ShownDesk.take(self, clerk))
    assert desk(by_keyword)["verdict"] == "agree"


def test_none_without_a_meaning_is_a_mismatch_with_a_hint(tmp_path):
    driver = "from models import DeskService\nclass Driver(DeskService): pass\n"
    write(tmp_path, {"driver.py": driver})
    done = run(
        tmp_path, "check", DESK, "--impl", "driver.py", env={"PYTHONPATH": str(DESK.parents[2])}
    )
    assert done.returncode == 1 and "If None stands for Nobody, say so with --none." in done.stdout


@pytest.mark.parametrize("members", [{"returns": None}, {"internal": ()}, {"blocks": 0}])
def test_an_empty_member_declares_nothing(check, members):
    assert check(changed(QueueDriver, **members))["exhaustive"]


def test_an_action_keeps_its_method(check, tmp_path):
    actions = "Returns == x' = 1\nInternal == x' = 0\nNext == Returns \\/ Internal"
    spec = module("S", f"VARIABLE x\nInit == x = 0\n{actions}")
    write(tmp_path, {"S.tla": spec, "S.cfg": "INIT Init NEXT Next"})

    class Driver:
        x = 0

        def returns(self):
            self.x = 1

        def internal(self):
            self.x = 0

        def state(self):
            return {"x": self.x}

    assert check(Driver, tmp_path / "S.tla")["exhaustive"]


class Misdeclared(QueueDriver):
    returns = {  # noqa: RUF012
        "Put": "item",
        "Get": "Head(Tail(items))",  # the line that the error must name
    }


def test_an_expression_that_tlc_cannot_evaluate_is_pointed_at(check):
    (error,) = check(Misdeclared)["errors"]
    assert error["message"] == "in `returns` for Get, TLC cannot evaluate the expression"
    assert "empty sequence" in error["detail"] and "Tc_" not in error["detail"]
    with open(error["file"], encoding="utf-8") as file:
        assert "the line that the error must name" in file.readlines()[error["line"] - 1]


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"returns": {"Gett": "got'"}}, "did you mean Get?"),
        ({"internal": {"Putt"}}, "did you mean Put?"),
        ({"returns": {"Get": "Head(items"}}, "does not parse"),
        ({"returns": {"Get": "Head(itmes)"}}, "did you mean items?"),
        ({"returns": {"Get": "Head(items, 2)"}}, "TLC rejects the expression"),
        ({"returns": {"Get": "Nat"}}, "TLC cannot work out the value Nat"),
        ({"returns": {"Get": 201}}, "no action with TLA+ in a string"),
        ({"returns": ["Get"]}, "does not map actions to expressions"),
        ({"internal": {"Put": "item"}}, "neither TRUE nor FALSE"),
        ({"returns": {"Get": "got'"}, "get": lambda self: 0.5}, "in what get() returns"),
    ],
)
def test_a_bad_declaration(check, members, said):
    suite = check(changed(QueueDriver, **members))
    (error,) = suite["errors"]
    assert said in f"{error['message']} {error['fix']}" and not suite["mismatches"]
    assert Path(error["file"]).samefile(__file__)


def test_a_declaration_on_the_instance_is_refused(check):
    def start(self, state, constants):
        QueueDriver.__init__(self, state, constants)
        self.returns = {"Get": "got'"}

    as_property = changed(QueueDriver, returns=property(lambda self: {"Get": "got'"}))
    for driver in changed(Returning, __init__=start), as_property:
        (error,) = check(driver)["errors"]
        assert error["fix"] == "make it a class attribute"
