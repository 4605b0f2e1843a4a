"""Libraries whose Java code gives an operator another result than its definition does."""

import shutil
import subprocess
from pathlib import Path

import pytest

from explore_support import graph_of, state_text
from support import module, run_json, write
from tlaconform.errors import TlaconformError
from tlaconform.tlc.locate import find_tlc

pytestmark = pytest.mark.skipif(not shutil.which("javac"), reason="javac is not on the PATH")

IMPORTS = "import tlc2.value.impl.*; import tlc2.overrides.*;"
INDEX = """package tlc2.overrides;
public class TLCOverrides implements ITLCOverrides {
    public Class[] get() { return new Class[] {Fast.class}; }
}"""


def library(folder, name, result, *, annotated=True, params="Value n", lazy=""):
    """A folder with a module whose operator gives 0 in TLA+, and the result in Java."""
    value = result if lazy else f"IntValue.gen({result})"
    method = f"public static Value {name}Op({params}) {{ return {value}; }}"
    sources = {f"{name}.java": f"{IMPORTS} public class {name} {{ {method} }}"}
    if annotated:
        annotation = f'@TLAPlusOperator(identifier = "{name}Op", module = "{name}")'
        fast = f"package tlc2.overrides; {IMPORTS} public class Fast {{ {annotation} {method} }}"
        sources = {"Fast.java": fast, "TLCOverrides.java": INDEX}
    sources |= {"Lazy.java": lazy} if lazy else {}
    text = module(name, f"{name}Op(n) == 0\n{name}Unused(n) == 0")
    write(folder, sources | {f"{name}.tla": text})
    options = ["--release", "11", "-nowarn", "-cp", find_tlc().jar, "-d", "."]
    subprocess.run(["javac", *options, *sources], cwd=folder, check=True, capture_output=True)
    return folder


def spoil(folder):
    """Make the library one for a Java that does not exist."""
    index = folder / "tlc2/overrides/TLCOverrides.class"
    index.write_bytes(index.read_bytes()[:6] + b"\x7f\0" + index.read_bytes()[8:])
    return folder


def results(folder, *libraries, jar=None):
    names = [each.name for each in libraries]
    values = ", ".join(f"{name}Op(1)" for name in names)
    start = f"EXTENDS {', '.join(names)}\nVARIABLE x\n"
    graph = graph_of(
        folder,
        f"Init == x = <<{values}>>\nNext == x' = x",
        start=start,
        libraries=libraries,
        jar=jar,
    )
    return state_text(graph, 0), graph.origin.notices


def test_java_code_in_a_folder_is_loaded_and_is_a_part_of_the_caches_key(tmp_path):
    assert results(tmp_path, library(tmp_path / "A", "A", 1)) == ("<<1>>", ())
    assert results(tmp_path, library(tmp_path / "A", "A", 2)) == ("<<2>>", ())


def test_code_that_does_not_fit_costs_no_other_library_its_own(tmp_path):
    """The definitions of `Folds` are complete, so it does without its Java code."""
    unfit = spoil(library(tmp_path / "Folds", "Folds", 1))
    value, (notice,) = results(tmp_path, unfit, library(tmp_path / "B", "B", 2, annotated=False))
    assert value == "<<0, 2>>"
    assert "definitions of FoldsOp, and" in notice


def test_an_operator_whose_code_tlc_passes_over_is_refused(tmp_path):
    first, second = (library(tmp_path / name, name, 1) for name in "AB")
    third = library(tmp_path / "C", "C", 1, annotated=False, params="Value n, Value m")
    with pytest.raises(TlaconformError, match=r"(?s)Java code of BOp.*not that of B"):
        results(tmp_path, first, second)
    with pytest.raises(TlaconformError, match=r"(?s)Java code of COp.*other parameters"):
        results(tmp_path, third)


def test_every_command_refuses_the_operators_of_a_jar_that_does_not_fit(tmp_path):
    jar = shutil.make_archive(tmp_path / "lib", "zip", spoil(library(tmp_path / "A", "A", 1)))
    body = "EXTENDS A\nVARIABLE x\nOne(n) == AOp(n)\nInit == x = One(1)\nNext == x' = x"
    files = {
        "S.tla": module("S", body),
        "S.cfg": "INIT Init NEXT Next",
        "SCases.tla": module("SCases", "EXTENDS S\nOneCases == {<<1>>}"),
        "log.jsonl": '{"state": {"x": 0}}\n{"action": "Next"}',
    }
    write(tmp_path, files)
    machine = "trace S.tla -o s.json"
    for command in machine, f"{machine} --cases SCases.tla", "validate log.jsonl S.tla":
        done = run_json(tmp_path, *command.split(), "--library", jar)
        assert (done.returncode, "Java code of AOp" in done.output) == (2, True), command


def test_a_jar_beside_tlc_does_not_displace_a_librarys_code(tmp_path):
    """The manifest of TLC's jar tells Java to load a `CommunityModules.jar` beside it."""
    other = shutil.make_archive(tmp_path / "other", "zip", library(tmp_path / "B", "B", 2))
    (tmp_path / "tools").mkdir()
    shutil.move(other, tmp_path / "tools/CommunityModules.jar")
    jar = Path(shutil.copy(find_tlc().jar, tmp_path / "tools"))
    assert results(tmp_path, library(tmp_path / "A", "A", 1), jar=jar) == ("<<1>>", ())


MISPRINTED = """
package tlc2.value.impl;
public class Lazy extends EnumerableValue {
    final IntervalValue all = new IntervalValue(1, 2);
    public StringBuffer toString(StringBuffer to, int at, boolean b) { return to.append("1..9"); }
    public ValueEnumeration elements() { return all.elements(); }
    public long fingerPrint(long start) { return all.fingerPrint(start); }
    public int size() { return all.size(); }
    public byte getKind() { return all.getKind(); }
    public int compareTo(Object other) { return all.compareTo(other); }
    public boolean member(Value value) { return all.member(value); }
    public Value takeExcept(ValueExcept change) { return this; }
    public Value takeExcept(ValueExcept[] changes) { return this; }
    public Value normalize() { return this; }
    public Value deepCopy() { return this; }
    public boolean isFinite() { return true; }
    public boolean isNormalized() { return true; }
    public boolean isDefined() { return true; }
    public boolean assignable(Value value) { return true; }
}"""


def test_a_set_that_prints_itself_wrongly_as_k_subset_does_is_read_by_its_elements(tmp_path):
    lazy = library(tmp_path / "A", "A", "new Lazy()", annotated=False, lazy=MISPRINTED)
    assert results(tmp_path, lazy) == ("<<{1, 2}>>", ())
