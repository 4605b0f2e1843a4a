import ast
import re

import pytest

from models import SPOOL
from stubs_support import assert_clean, filled_in, imported, invoke, signatures
from support import ROOT, module, run, run_json, write

ODD = {
    "Base.tla": module("Base", "EXTENDS Integers, Sequences, TLC\nInherited(n) == -n"),
    "Odd.tla": module(
        "Odd",
        r'''
        EXTENDS Base
        CONSTANTS Nobody, Users
        \* Quotes """ and a backslash \N{x} \
        Quote == "\"\"\"\\"
        Suits == {"hearts", "spades"}
        Deck == [suit : Suits, faceUp : BOOLEAN, from : {1}]
        Owners == [Users -> BOOLEAN]
        Names == <<Nobody, "Nobody">>
        Nested == [class |-> <<1>>, by |-> (0 :> {} @@ 2 :> {<<>>}), none |-> <<>>]
        Literal == 3
        literal == 4
        Pass(lambda, l) == LET hidden == lambda + l IN hidden
        a ++ b == a \o b
        Str(n) == ToString(n)
        tuple(n) == <<n, n>>
        Flip(cards) == {[card EXCEPT !.faceUp = ~@] : card \in cards}
        Holder(table, user) == IF table[user] THEN user ELSE Nobody
        Twice(f(_), n) == f(f(n))
        LOCAL Secret(n) == n
        ''',
    ),
    "OddCases.tla": module(
        "OddCases",
        r"""
        EXTENDS Odd
        Succ(n) == n + 1
        InheritedCases == {<<1>>}
        PassCases == {<<1, 2>>}
        StrCases == {<<1>>}
        tupleCases == {<<1>>}
        FlipCases == {<<cards>> : cards \in SUBSET Deck}
        HolderCases == Owners \X Users
        TwiceCases == {<<"Succ", 1>>}
        """,
    ),
    "Odd.cfg": "CONSTANTS Nobody = Nobody Users = {u1, u2}",
}
MAIL = r"""
    EXTENDS Naturals, Sequences
    CONSTANT Users
    VARIABLES mail, seen, from
    Init == mail = {} /\ seen = [u \in Users |-> <<>>] /\ from = 0
    Send(to) == /\ from < 2 /\ from' = from + 1 /\ UNCHANGED seen
                /\ mail' = mail \cup {[to |-> to, serialNo |-> from]}
    Read == \E m \in mail : /\ mail' = mail \ {m} /\ UNCHANGED from
                            /\ seen' = [seen EXCEPT ![m.to] = Append(@, m.serialNo)]
    Close == from = 2 /\ from' = 3 /\ UNCHANGED <<mail, seen>>
    Next == (\E u \in Users : Send(u)) \/ Read \/ Close \/ UNCHANGED <<mail, seen, from>>
"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("odd"), ODD)
    assert invoke(folder, "stubs", "Odd.tla", "-o", "odd.py").returncode == 0
    return folder, (folder / "odd.py").read_text(encoding="utf-8")


def test_each_operator_gets_a_function_or_a_constant(odd):
    folder, text = odd
    code = imported(text)
    assert signatures(text).keys() == {
        *("inherited", "pass_", "plus_plus", "Str", "tuple_", "flip", "holder", "twice", "succ"),
        "__hash__",
    }
    assert (code.QUOTE, code.Literal, code.literal) == ('"""\\', 3, 4)
    assert r'Quotes """ and a backslash \N{x}' in ast.unparse(ast.parse(text)).replace("\\\\", "\\")
    assert "LET hidden == lambda + l IN hidden" in code.pass_.__doc__
    assert_clean(folder / "odd.py")


def test_filled_in_operators_agree_and_fresh_ones_do_not(odd):
    folder, text = odd
    check = ("check", "Odd.tla", "--cases", "OddCases.tla", "--jobs", "0", "--impl")
    fresh = run(folder, *check, "odd.py")
    assert fresh.returncode == 1
    assert "unimplemented" in fresh.output
    done = filled_in(
        text,
        inherited="return -n",
        pass_="return lambda_ + l_",
        plus_plus="return a + b",
        Str="return str(n)",
        tuple_="return n, n",
        flip="return frozenset(type(c)(not c.face_up, c.from_, c.suit) for c in cards)",
        holder="return user if table[user] else NOBODY",
        twice="return f(f(n))",
        succ="return n + 1",
    )
    (folder / "done.py").write_text(done, encoding="utf-8")
    result = run_json(folder, *check, "done.py")
    assert result.returncode == 0, result.output
    assert result.json["suites"][0]["checked"] == 8 + 29


def test_a_filled_in_driver_agrees(tmp_path):
    config = "CONSTANT Users = {u1, u2} INIT Init NEXT Next"
    write(tmp_path, {"Mail.tla": module("Mail", MAIL), "Mail.cfg": config})
    invoke(tmp_path, "stubs", "Mail.tla", "-o", "mail.py")
    text = (tmp_path / "mail.py").read_text(encoding="utf-8")
    assert [*signatures(text)] == ["__init__", "send", "read", "close_", "state"]
    record = re.search(r"frozen=True\)\nclass (\w+)", text)[1]
    done = filled_in(
        text,
        __init__="""
            self.mail, self.count = set(state["mail"]), state["from"]
            self.seen = {user: state["seen"][user] for user in constants["Users"]}
        """,
        send=f"self.mail.add({record}(serial_no=self.count, to=to))\nself.count += 1",
        read="assert m\nself.mail.remove(m)\nself.seen[m.to] += (m.serial_no,)",
        close_="self.count = 3",
        state='return {"mail": frozenset(self.mail), "seen": self.seen, "from": self.count}',
    )
    (tmp_path / "mail.py").write_text(done, encoding="utf-8")
    result = run_json(tmp_path, "check", "Mail.tla", "--impl", "mail.py", "--jobs", "0")
    assert result.returncode == 0, result.output
    assert result.json["suites"][0]["exhaustive"]
    assert_clean(tmp_path / "mail.py")


def test_check_writes_nothing_and_says_whether_the_file_is_current(odd, tmp_path):
    write(tmp_path, ODD)
    check = ("stubs", "Odd.tla", "-o", "odd.py", "--check")
    assert invoke(tmp_path, *check).returncode == 1
    assert not (tmp_path / "odd.py").exists()
    (tmp_path / "odd.py").write_text(odd[1], encoding="utf-8")
    assert run(tmp_path, *check, env={"PYTHONHASHSEED": "7"}).returncode == 0
    write(tmp_path, {"Odd.tla": ODD["Odd.tla"].replace("Literal == 3", "Literal == 5")})
    stale = invoke(tmp_path, *check)
    assert (stale.returncode, "1 constant (Literal)" in stale.output) == (1, True)
    assert (tmp_path / "odd.py").read_text(encoding="utf-8") == odd[1]


def test_when_tlc_fails_the_file_keeps_its_types_and_is_not_called_current(odd, tmp_path):
    write(tmp_path, ODD | {"Base.tla": ODD["Base.tla"].replace("====", "ASSUME FALSE\n====")})
    (tmp_path / "odd.py").write_text(odd[1], encoding="utf-8")
    done = invoke(tmp_path, "stubs", "Odd.tla", "-o", "odd.py", "--check")
    assert done.returncode == 2, done.output
    assert "an assumption is false" in done.output


@pytest.mark.parametrize("config", ["", "CONSTANT N = -1"])
def test_a_config_that_is_missing_or_for_another_tool_is_a_note(tmp_path, config):
    spec = module("M", "CONSTANT N\nVARIABLE x\nPut(v) == x' = v")
    write(tmp_path, {"M.tla": spec} | ({"M.cfg": config} if config else {}))
    done = invoke(tmp_path, "stubs", "M.tla", "-o", "m.py")
    assert (done.returncode, "no config gives a value to N" in done.stderr) == (0, True)
    assert "put" in signatures((tmp_path / "m.py").read_text())
    assert invoke(tmp_path, "stubs", "M.tla", "-o", "m.py", "--config", "M.cfg").returncode == 2


def test_the_published_module_is_clean_and_typed(shared, tmp_path):
    page, file = shared / "reference-profile" / "inventory.txt", tmp_path / "setup_contracts.py"
    done = invoke(ROOT, "stubs", "modules/setup/SetupContracts.tla", "--module", page, "-o", file)
    assert (done.returncode, done.stderr) == (0, "")
    nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
    annotations = [ast.unparse(each.annotation) for each in nodes if isinstance(each, ast.arg)]
    assert len(annotations) > 90
    assert "Any" not in annotations
    assert_clean(file)


def test_the_class_that_the_suite_names_is_the_one_that_is_updated(tmp_path):
    driver = "class {}:\n    def up(self): pass\n    def state(self): return {{}}\n"
    files = {
        "P.tla": module(
            "P", "VARIABLE x\nInit == x = 0\nUp == x' = 1\nDown == x' = 0\nNext == Up \\/ Down"
        ),
        "p.py": driver.format("OldDriver") + driver.format("RoundRobin"),
        "pyproject.toml": '[tool.tlaconform.suites.p]\nspec = "P.tla"\nimpl = "p:RoundRobin"\n',
    }
    assert invoke(write(tmp_path, files), "stubs", "P.tla", "-o", "p.py").returncode == 0
    code = imported((tmp_path / "p.py").read_text())
    assert (hasattr(code.RoundRobin, "down"), hasattr(code.OldDriver, "down")) == (True, False)
    assert not hasattr(code, "PDriver")


def test_functions_that_are_named_so_as_to_hide_no_builtin_are_checked(tmp_path):
    cases = "EXTENDS M\nMaxCases == {<<1>>}\nminCases == {<<1>>}"
    files = {
        "M.tla": module("M", "Max(a) == a\nmin(a) == a"),
        "MCases.tla": module("MCases", cases),
    }
    invoke(write(tmp_path, files), "stubs", "M.tla", "-o", "m.py")
    file = tmp_path / "m.py"
    file.write_text(filled_in(file.read_text(), Max="return a", min_="return a + 1"))
    done = run_json(tmp_path, "check", "M.tla", "--cases", "MCases.tla", "--impl", "m.py")
    assert done.returncode == 1
    assert [each["action"] for each in done.json["suites"][0]["mismatches"]] == ["min"]


def test_a_driver_gets_no_method_that_its_declarations_make_needless(tmp_path):
    file = tmp_path / "spool.py"
    assert run(tmp_path, "stubs", SPOOL, "-o", file).returncode == 0
    assert "    # returns = {" in file.read_text() and "    # internal = {" in file.read_text()
    file.write_text(
        "class Mine:\n    returns = {'Read': 'Head(disk)'}\n    internal = {'Flush'}\n"
        "    def write(self):\n        pass\n"
    )
    assert run(tmp_path, "stubs", SPOOL, "-o", file).returncode == 0
    text = file.read_text()
    assert sorted(re.findall(r"def (\w+)", text)) == ["__init__", "read", "write"]
    assert "class SpoolDriver" not in text and "# tlaconform" not in text
