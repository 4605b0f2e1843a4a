"""Annotations as each Python has them: lazy from 3.14, and with type parameters from 3.12."""

import shutil
import sys
import textwrap

import pytest

from support import ROOT, module, run_json, write

LAZY = "" if sys.version_info >= (3, 14) else "from __future__ import annotations\n"
HEADER = """
import dataclasses, typing
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict
if TYPE_CHECKING:
    import absent
    from absent import Count
"""
SHOP = r"""
    EXTENDS Naturals
    VARIABLES stock, day
    Init == stock = 0 /\ day = 0
    Deliver(box, n) == stock < 3 /\ stock' = stock + box.size /\ day' = day
    Sell == \E n \in 1..stock : stock' = stock - n /\ day' = day
    Next == Sell \/ \E n \in {1, 2} : Deliver([size |-> n, tags |-> {n}], n)
"""
DRIVER = """
class Driver:
    def __init__(self, state: State):
        assert state == {{"stock": 0}}
        self.stock = state["stock"]

    def deliver{parameters}(self, box: {box}, n: {count}) -> {count}:
        assert type(box.tags) is set
        self.stock += box.size

    def sell(self, n: {count}):
        self.stock -= n

    def state(self) -> State:
        return {{"stock": self.stock}}

class State(TypedDict):
    stock: {count}

@dataclasses.dataclass
class Box{parameters}:
    size: {count}
    tags: set[int]
{more}
"""
PLAIN = {"parameters": "", "box": "Box", "count": "int", "more": ""}
FORMS = {
    "unknown name": {"count": "Count"},
    "unknown module": {"count": "absent.Count[int] | None"},
    "fails to evaluate": {"count": "typing.Absent", "box": "Box | None"},
    "known beside unknown": {"count": "Count", "box": "Count | Box"},
}
if sys.version_info >= (3, 12):
    FORMS |= {
        "type parameters": {"parameters": "[T]", "count": "T", "box": "Box[T]"},
        "type statement": {"box": "Parcel", "more": "type Parcel = Box"},
        "unknown in a type statement": {"count": "Amount", "more": "type Amount = Count"},
    }


@pytest.mark.parametrize("form", FORMS)
def test_an_annotation_that_cannot_be_resolved_spoils_no_other(tmp_path, form):
    driver = LAZY + HEADER + DRIVER.format_map(PLAIN | FORMS[form])
    files = {"Shop.tla": module("Shop", SHOP), "Shop.cfg": "INIT Init NEXT Next"}
    write(tmp_path, files | {"shop.py": driver})
    done = run_json(tmp_path, "check", "Shop.tla", "--impl", "shop.py")
    assert (done.returncode, done.json["suites"][0]["exhaustive"]) == (0, True), done.output


def test_every_kind_of_callable_serves_as_an_operator(tmp_path):
    names = ["Plain", "Lambda", "Partial", "Cached", "Object", "Builtin", "Method"]
    code = """
        import functools, operator
        def plain(n): return n + 1
        lambda_ = lambda n: n + 1
        partial = functools.partial(operator.add, 1)
        @functools.cache
        def cached(n: Count) -> Count: return n + 1
        class Adder:
            def __call__(self, n: Count): return n + 1
        object = Adder()
        builtin = (1).__add__
        method = Adder().__call__
    """
    cases = "".join(f"\n{name}Cases == {{<<1>>}}" for name in names)
    files = {
        "A.tla": module("A", "EXTENDS Naturals" + "".join(f"\n{n}(n) == n + 1" for n in names)),
        "ACases.tla": module("ACases", f"EXTENDS A{cases}"),
        "a.py": LAZY + HEADER + textwrap.dedent(code),
    }
    write(tmp_path, files)
    done = run_json(tmp_path, "check", "A.tla", "--cases", "ACases.tla", "--impl", "a.py")
    assert (done.returncode, done.json["suites"][0]["checked"]) == (0, len(names)), done.output


def test_a_name_that_is_imported_only_for_the_type_checker(tmp_path):
    folder = shutil.copytree(ROOT / "tests/data/first-use/python-314", tmp_path / "shop")
    (folder / "shop.py").write_text(LAZY + (folder / "shop.py").read_text())
    done = run_json(folder, "check", "Shop.tla", "--impl", "shop.py")
    assert (done.returncode, done.json["suites"][0]["exhaustive"]) == (0, True), done.output
