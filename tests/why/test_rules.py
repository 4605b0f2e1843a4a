"""Each kind of mismatch names the part of the spec that decides it."""

from pathlib import Path

import pytest

import tlaconform
from models import DESK, DeskService, WrongTicket
from support import module, run, run_json, write

BANK = r"""
    ---- MODULE Bank ----
    EXTENDS Naturals
    VARIABLES balance, frozen
    Init == balance = 2 /\ frozen = FALSE
    Freeze == frozen' = TRUE /\ UNCHANGED balance
    Withdraw(n) == /\ n > 0
                   /\ ~frozen
                   /\ balance >= n
                   /\ balance' = balance - n /\ UNCHANGED frozen
    Next == Freeze \/ \E n \in 1..2 : Withdraw(n)
    ====
"""


class Bank:
    rejects = (ValueError,)
    balance, frozen = 2, False

    def freeze(self):
        self.frozen = True

    def withdraw(self, n):
        if self.frozen or n > self.balance:
            raise ValueError
        self.balance -= n

    def state(self):
        return {"balance": self.balance, "frozen": self.frozen}


class Thawed(Bank):
    def withdraw(self, n):
        if n > self.balance:
            raise ValueError
        self.balance -= n


@pytest.fixture
def bank(tmp_path):
    return write(tmp_path, {"Bank.tla": BANK, "Bank.cfg": "INIT Init NEXT Next"}) / "Bank.tla"


def mismatches(spec, impl, **options):
    (suite,) = tlaconform.check(spec, impl=impl, walks=0, **options)["suites"]
    assert not suite["errors"]
    return suite["mismatches"]


def texts(mismatch):
    return [" ".join(each["text"].split()) for each in mismatch["why"]]


def test_a_reason_is_cached_for_the_same_mismatch_with_the_same_spec(tmp_path):
    """Each run has its own order of the elements of a set."""
    spec = """
        VARIABLE tags
        Init == tags = {[name |-> n] : n \\in {"a", "b", "c", "d"}}
        Next == tags' = {}
    """
    code = """
        class Keeps:
            def __init__(self, state): self.state = lambda: state
            def next(self): pass
            state = None
    """
    files = {"Tags.tla": module("Tags", spec), "Tags.cfg": "INIT Init NEXT Next", "code_.py": code}

    def check(folder, seed):
        words = "check", f"{folder}/Tags.tla", "--impl", f"{folder}/code_.py:Keeps", "--verbose"
        write(tmp_path / folder, files)
        env = {"PYTHONHASHSEED": seed, "TLACONFORM_CACHE_DIR": str(tmp_path / "cache")}
        done = run_json(tmp_path, *words, env=env)
        (mismatch,) = done.json["suites"][0]["mismatches"]
        return mismatch["why"], "tlaconform.Start" in done.stderr

    why, has_started_java = check("here", "1")
    assert has_started_java and why[-1]["text"] == "tags' = {}"
    assert check("here", "2") == (why, False)
    assert {reason["file"] for reason in check("there", "1")[0]} == {"there/Tags.tla"}


def test_a_disabled_call_names_its_false_guard(bank):
    (mismatch,) = mismatches(bank, Thawed)
    assert mismatch["why"] == [
        {"file": str(bank), "line": 6, "text": "Withdraw(n)", "values": {"n": 1}},
        {"file": str(bank), "line": 7, "text": "~frozen", "values": {"frozen": True}},
    ]


def test_each_other_kind_names_its_rule(bank):
    class Faulty(Bank):
        def freeze(self):
            self.frozen, self.balance = True, self.balance or 1

        def withdraw(self, n):
            if self.frozen:
                self.frozen = False
                raise ValueError
            Bank.withdraw(self, 3 if n == 2 else self.balance or 1)
            self.balance = 0

    found = {(each["kind"], each["action"]): each for each in mismatches(bank, Faulty)}
    assert texts(found["state", "Withdraw"])[-1] == "balance' = balance - n"
    assert found["state", "Withdraw"]["why"][-1]["values"]["balance - n"] == 1
    assert texts(found["changed", "Withdraw"])[-1] == "~frozen"
    assert found["refused", "Withdraw"]["why"][-1]["values"]["balance >= n"] is True
    (start,) = mismatches(bank, type("Rich", (Bank,), {"balance": 3}))
    assert texts(start) == ["Init", "balance = 2"]


def test_a_result_names_its_expression_in_the_driver():
    mismatch = mismatches(DESK, WrongTicket, none="Nobody")[0]
    action, expression = mismatch["why"]
    assert action["values"] == {"ticket": 1, "clerk": mismatch["args"][1]}
    line = Path(expression["file"]).read_text(encoding="utf-8").split("\n")[expression["line"] - 1]
    assert line.strip() == '"Take": "ticket",' and expression["values"] == {"ticket": 1}


def test_a_choice_that_the_spec_rules_out_names_the_guard():
    def take(self, clerk):
        return 3 - DeskService.take(self, clerk)

    mismatch = mismatches(DESK, type("Liar", (DeskService,), {"take": take}), none="Nobody")[0]
    assert texts(mismatch) == ["Take(ticket, clerk)", "ticket", r"ticket \in waiting"]


def test_an_internal_step_that_is_disabled_names_its_guard(tmp_path):
    spec = r"""
        EXTENDS Naturals
        VARIABLES votes, leads
        Init == votes = 0 /\ leads = FALSE
        Vote == votes < 2 /\ votes' = votes + 1 /\ UNCHANGED leads
        Win == votes = 2 /\ leads' = TRUE /\ UNCHANGED votes
        Next == Vote \/ Win
    """
    write(tmp_path, {"S.tla": module("S", spec), "S.cfg": "INIT Init NEXT Next"})

    class Hasty:
        internal, votes = ("Win",), 0

        def vote(self):
            self.votes += 1

        def state(self):
            return {"votes": self.votes, "leads": self.votes > 0}

    assert texts(mismatches(tmp_path / "S.tla", Hasty)[0]) == ["Win", "votes = 2"]


class Still:
    """It accepts every call, and changes nothing."""

    rejects = (ValueError,)

    def __getattr__(self, name):
        if name.startswith("_") or name == "close":
            raise AttributeError(name)
        return lambda *args: None

    def state(self):
        return {"x": 0}


INNER = module(
    "Inner",
    r"""
    EXTENDS Naturals
    CONSTANT Limit
    VARIABLE n
    LOCAL Fits(k) == n + k <= Limit
    Add(k) == Fits(k) /\ n' = n + k
    """,
)
FORMS = {
    "a witness": (
        r"""Small(k) == \A i \in 1..k : i < 3
        Go == Small(4) /\ x' = 1
        Next == Go""",
        ["Go", "Small(4)", r"\A i \in 1..k : i < 3", "i < 3"],
        {"i": 3},
    ),
    "the nearest branch": (
        r"""Go == \/ x = 5 /\ x' = 1
              \/ x = 0 /\ x > 7 /\ x' = 2
              \/ x = 6 /\ x' = 3
        Next == Go""",
        ["Go", "x > 7"],
        {"x": 0},
    ),
    "a denied definition": (
        r"""Busy == x = 3 \/ \E i \in {0, 1} : x = i
        Go == ~Busy /\ x' = 1
        Next == Go""",
        ["Go", "~Busy", r"\E i \in {0, 1} : x = i", "x = i"],
        {"x": 0, "i": 0},
    ),
    "an empty set": (
        r"""Go == \E i \in 1..x : x' = i
        Next == Go""",
        ["Go", r"\E i \in 1..x : x' = i"],
        {"1..x": [], "x": 0},
    ),
    "a test of the next value": (
        r"""Go == LET next == x + 1 IN x' = next /\ x' % 2 = 0
        Next == Go""",
        ["Go", "x' % 2 = 0"],
        {"x' % 2": 1, "x'": 1},
    ),
    "an instance": (
        r"""A == INSTANCE Inner WITH n <- x + 9, Limit <- 1
        B == INSTANCE Inner WITH n <- x, Limit <- 1
        Next == B!Add(2)""",
        ["Add(k)", "Fits(k)", "n + k <= Limit"],
        {"n + k": 2, "Limit": 1, "n": 0, "k": 2},
    ),
    "a branch without a name": (
        r"Next == (x = 9 /\ x' = 0) \/ (x = 0 /\ x' = 1 - x)",
        [r"x = 0 /\ x' = 1 - x", "x' = 1 - x"],
        {"x'": 1, "1 - x": 1, "x": 0},
    ),
    "a value by cases": (
        r"""Then(v) == CASE v = 1 -> 0
                     [] v = 0 -> 1
        Go == x' = Then(x)
        Next == Go""",
        ["Go", "x' = Then(x)", "v = 0 -> 1"],
        {"v = 0": True, "v": 0},
    ),
    "a set that a later conjunct narrows": (
        r"""Go == x' \in 0..1 /\ x' # x
        Next == Go""",
        ["Go", "x' # x"],
        {"x'": 0, "x": 0},
    ),
    "a line with a tab and an emoji": (
        "Go ==\t(* 🙂🙂 *) x > 0 /\\ x' = 0\n        Next == Go",
        ["Go", "x > 0"],
        {"x": 0},
    ),
    "Unicode": (
        "Go ≜ x ∈ 1‥2 ∧ x' = 0\n        Next ≜ Go",
        ["Go", "x ∈ 1‥2"],
        {"x": 0, "1‥2": [1, 2]},
    ),
}


@pytest.mark.parametrize(("body", "expected", "values"), FORMS.values(), ids=FORMS)
def test_the_way_goes_down_through(tmp_path, body, expected, values):
    head = "EXTENDS Naturals\n        VARIABLE x\n        Init == x = 0"
    spec = module("S", f"        {head}\n        {body}\n        Spec == Init /\\ [][Next]_x")
    write(tmp_path, {"S.tla": spec, "S.cfg": "SPECIFICATION Spec", "Inner.tla": INNER})
    mismatch = mismatches(tmp_path / "S.tla", Still)[-1]
    assert texts(mismatch) == expected
    assert mismatch["why"][-1]["values"] == values
    assert mismatch["other_branches"] == (2 if "x > 7" in expected else 0)


def test_pluscal_is_quoted_from_its_translation(tmp_path):
    algorithm = """
        EXTENDS Naturals
        (* --algorithm S
        variables x = 0;
        begin
        go: await x > 0;
        end algorithm *)
    """
    write(tmp_path, {"S.tla": module("S", algorithm), "S.cfg": "SPECIFICATION Spec"})
    deciding = mismatches(tmp_path / "S.tla", Still)[0]["why"][-1]
    assert (deciding["line"], deciding["text"]) == (6, "x > 0")


def test_the_terminal_and_the_page_show_the_deciding_line(bank):
    driver = "class Driver:\n    rejects = (ValueError,)\n    balance, frozen = 2, False\n"
    driver += "    def freeze(self): self.frozen = True\n"
    driver += "    def withdraw(self, n):\n        if n > self.balance: raise ValueError\n"
    driver += "        self.balance -= n\n"
    driver += "    def state(self): return {'balance': self.balance, 'frozen': self.frozen}\n"
    folder = write(bank.parent, {"bank.py": driver})
    done = run(folder, "check", "Bank.tla", "--impl", "bank.py", "--html", "page.html")
    assert "  why: Bank.tla:7: this is false\n    | ~frozen\n    frozen is TRUE\n" in done.stdout
    assert "/\\ <mark>~frozen</mark>\n" in (folder / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('{"action": "Freeze"}\n{"action": "Withdraw", "args": [1]}', "~frozen"),
        ('{"action": "Withdraw", "state": {"balance": 2}}', "balance' = balance - n"),
        ('{"action": "Withdraw", "args": [5]}', r"\E n \in 1..2 : Withdraw(n)"),
        ('{"state": {"balance": 2, "frozen": true}}', "frozen = FALSE"),
    ],
)
def test_so_does_a_log(bank, line, expected):
    done = run_json(write(bank.parent, {"run.log": line}), "validate", "run.log", "Bank.tla")
    assert done.json["unexplained"]["why"][-1]["text"] == expected
    assert f"| {expected}" in done.stdout


def test_an_operator_shows_its_arguments_by_name_and_a_short_sequence_whole(tmp_path):
    files = {
        "Lists.tla": module("Lists", "Ends(first, last) == <<first, 0, last>>"),
        "Cases.tla": module("Cases", "EXTENDS Lists\nEndsCases == {<<1, 2>>}"),
        "lists.py": "def ends(first, last): return [last, 0, first]",
    }
    done = run(
        write(tmp_path, files), "check", "Lists.tla", "--cases", "Cases.tla", "--impl", "lists.py"
    )
    assert "    first = 1\n    last = 2\n" in done.stdout
    assert "  at result\n    spec: <<1, 0, 2>>\n    code: <<2, 0, 1>>\n" in done.stdout
