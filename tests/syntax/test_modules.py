import zipfile

import pytest

from support import module, write
from tlaconform.errors import TlaconformError
from tlaconform.syntax.modules import MAX_IMPORT_DEPTH, Search, load_spec
from tlaconform.syntax.source import Source


def load(folder, bodies, search=None, **options):
    write(folder, {f"{name}.tla": module(name, body) for name, body in bodies.items()})
    return load_spec(folder / "A.tla", search or Search(), **options)


def test_each_module_comes_once_and_after_its_imports(tmp_path):
    bodies = {"A": "EXTENDS B\nOp == LET I == INSTANCE C IN 1", "B": "EXTENDS D", "C": "INSTANCE D"}
    assert list(load(tmp_path, bodies | {"D": ""}).modules) == ["D", "B", "C", "A"]


def test_nested_modules_and_those_later_in_the_file_need_no_file(tmp_path):
    text = module("A", f"EXTENDS Later\n{module('Inner', '')}INSTANCE Inner") + module("Later", "")
    spec = load_spec(write(tmp_path, {"A.tla": text}) / "A.tla", Search())
    assert list(spec.modules) == ["Later", "A"]


def test_the_order_of_the_search(tmp_path):
    names = ["Replaced", "Beside", "InFolder", "InJar", "Standard"]
    write(tmp_path, {f"lib/{name}.tla": module(name, "") for name in names[:3]})
    with zipfile.ZipFile(tmp_path / "lib.jar", "w") as jar:
        for name in names[:4]:
            jar.writestr(f"{name}.tla", module(name, ""))
    search = Search(
        {"Replaced": Source("draft", module("Replaced", ""))},
        (tmp_path / "lib", tmp_path / "lib.jar"),
        lambda name: module(name, ""),
    )
    spec = load(
        tmp_path, {"A": f"EXTENDS {', '.join(names)}", "Replaced": "", "Beside": ""}, search
    )
    assert [spec.modules[name].source.name for name in names] == [
        "draft",
        str(tmp_path / "Beside.tla"),
        str(tmp_path / "lib" / "InFolder.tla"),
        str(tmp_path / "lib.jar" / "InJar.tla"),
        "Standard.tla",
    ]
    assert [name for name, each in spec.modules.items() if each.standard] == ["Standard"]


def test_a_missing_proof_module_is_empty(tmp_path):
    assert load(tmp_path, {"A": "EXTENDS TLAPS"}).modules["TLAPS"].tree.units == ()


@pytest.mark.parametrize(
    ("bodies", "message", "place"),
    [
        ({"A": "EXTENDS B", "B": "X == 1\nINSTANCE C"}, "cannot find the module C", ("B.tla", 3)),
        ({"A": "EXTENDS B", "B": "EXTENDS C", "C": "EXTENDS B"}, "B -> C -> B", ("C.tla", 2)),
        ({"A": "EXTENDS A"}, "A -> A", ("A.tla", 2)),
    ],
)
def test_problems_are_raised_or_listed(tmp_path, bodies, message, place):
    with pytest.raises(TlaconformError, match=message):
        load(tmp_path, bodies)
    (problem,) = load(tmp_path, bodies, strict=False).problems
    assert (problem.location.file, problem.location.line) == (str(tmp_path / place[0]), place[1])


def test_an_imported_module_whose_name_differs_from_its_file(tmp_path):
    write(tmp_path, {"B.tla": module("Other", "")})
    with pytest.raises(TlaconformError, match="named Other, but its file is named B"):
        load(tmp_path, {"A": "EXTENDS B"})


def test_imports_may_nest_only_so_deep(tmp_path):
    chain = {f"M{n}": f"EXTENDS M{n + 1}" for n in range(MAX_IMPORT_DEPTH + 1)}
    with pytest.raises(TlaconformError, match="deeper than the limit"):
        load(tmp_path, {"A": "EXTENDS M0"} | chain)


def test_a_library_that_is_no_jar(tmp_path):
    write(tmp_path, {"lib.jar": "text"})
    with pytest.raises(TlaconformError, match="cannot read this library"):
        load(tmp_path, {"A": "EXTENDS B"}, Search(libraries=(tmp_path / "lib.jar",)))
