"""A driver that cannot be compared gives one error, and never agreement."""

import pytest

from models import SPECS, Empty, QueueDriver
from support import write


def changed(**members):
    return type("Changed", (QueueDriver,), members)


def hiding(self, state, constants):
    QueueDriver.__init__(self, state, constants)
    self.get = 0


def shrinking(self):
    return {"items": self.items} | ({} if self.got else {"got": 0})


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"put": None, "get": None}, "has no method for Get, Put"),
        ({"put": lambda self, item, more: None}, "put(item, more) does not fit Put(item)"),
        ({"get": lambda self, extra: None}, "get(extra) does not fit Get()"),
        ({"state": None}, "has no method state()"),
        ({"state": lambda self: {}}, "nothing would be compared"),
        ({"state": lambda self: [1]}, "gives an object of type list"),
        ({"state": lambda self: {"itmes": ()}}, "did you mean items?"),
        ({"state": lambda self: {"items": [0.5]}}, "at items[1]: the float 0.5"),
        ({"state": shrinking}, "and now gives items"),
        ({"restore": lambda self, state: None}, "not a classmethod"),
        ({"restore": classmethod(lambda cls, state: None)}, "have restore() return the driver"),
        ({"rejects": ("Full",)}, "not an exception class"),
        ({"rejects": {"Gett": Empty}}, "did you mean Get?"),
        ({"__init__": hiding}, "hides its method get"),
        ({"__init__": lambda self, state, tmp_path: None}, "nothing gives it tmp_path"),
    ],
)
def test_a_broken_driver(check, members, said):
    suite = check(changed(**members))
    (error,) = suite["errors"]
    assert said in f"{error['message']} {error['fix']}"
    assert (suite["verdict"], suite["exhaustive"]) == ("error", False)


def test_ignoring_everything_or_something_unknown(check):
    assert "nothing would be" in check(QueueDriver, ignore=["items", "got"])["errors"][0]["message"]
    emptied = check(QueueDriver, ignore=["items[*]", "got"])
    assert "nothing would be" in emptied["errors"][0]["message"]
    assert "no such variable" in check(QueueDriver, ignore="gto")["errors"][0]["message"]


class Counter:
    def __init__(self, state):
        self.n = state["n"]

    def state(self):
        return {"n": self.n}

    def do_it(self):
        self.n = 1 - self.n


def test_two_actions_with_one_python_name(check):
    assert "one Python name" in check(Counter, SPECS / "Twins.tla")["errors"][0]["message"]


def test_a_model_without_a_step_compares_nothing(check):
    suite = check(Counter, SPECS / "Still.tla")
    assert "nothing was compared" in suite["errors"][0]["message"]


def test_a_skeleton_lists_all_that_is_unimplemented(check):
    class Skeleton:
        def __init__(self, state):
            raise NotImplementedError

        def put(self, item):
            """Put(item) == ..."""
            raise NotImplementedError

    suite = check(Skeleton)
    assert suite["mismatches"][0]["kind"] == "unimplemented"
    assert "still unimplemented: __init__, put" in suite["not_checked"]
    broken = check(Skeleton, SPECS.parent / "hard-cases" / "RollBack.tla")
    assert broken["notices"] == ["still unimplemented: __init__, put"]


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("absent.py", "does not exist"),
        ("absent.module:Driver", "No module named 'absent'"),
        ("crooked.py", "SyntaxError"),
        ("needy.py", "No module named 'not_installed'"),
        ("quitter.py", "SystemExit"),
        ("pair.py", "several drivers: OneDriver, OtherDriver"),
        ("pair.py:Onedriver", "has no Onedriver"),
        ("nothing.py", "has no driver"),
    ],
)
def test_code_that_cannot_be_imported(check, tmp_path, monkeypatch, target, said):
    pair = "class OneDriver:\n    def state(self): ...\nclass OtherDriver(OneDriver): ...\n"
    files = {"crooked.py": "def (", "needy.py": "import not_installed", "nothing.py": ""}
    monkeypatch.chdir(write(tmp_path, files | {"pair.py": pair, "quitter.py": "raise SystemExit"}))
    (error,) = check(target, jobs=1)["errors"]
    assert said in error["message"]


@pytest.mark.parametrize("target", ["queue.py", "queue:Driver", "pkg/queue.py", "inside.drive"])
def test_targets_are_found_whatever_they_are_called(check, tmp_path, monkeypatch, target):
    own = "from models import QueueDriver\nclass Driver(QueueDriver): ...\n"
    files = {"queue.py": own, "pkg/__init__.py": "", "pkg/own.py": own, "src/inside/drive.py": own}
    monkeypatch.chdir(write(tmp_path, files | {"pkg/queue.py": "from .own import Driver"}))
    assert check(target, jobs=1)["verdict"] == "agree"
