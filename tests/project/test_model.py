"""Finding a model's files, however they were saved."""

import zipfile

import pytest

from explore_support import PLAIN, graph_of, model, steps
from support import module, write
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings

SPEC = """\
Text before the module: café.
---- MODULE S ----
EXTENDS Naturals
VARIABLE x (* déjà vu *)
Init == x = 0
Up(i) ==\t/\\ x < 2
\t\t/\\ \\E k \\in {i} :\t\\/ x' = x + k
\t\t\t\t\t\\/ x' = 2
Next == Up(1)
===="""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("latin-1", "\n")])
def test_files_as_people_save_them(tmp_path, encoding, newline):
    folder = tmp_path / "mes spécs (1)"
    folder.mkdir()
    files = {"S.tla": SPEC, "S.cfg": "\\* café\nINIT\tInit\nNEXT Next"}
    for name, text in files.items():
        (folder / name).write_text(text, encoding=encoding, newline=newline)
    folder.chmod(0o555)
    try:
        graph = explore(Model(Settings(spec=folder / "S.tla", cache=False)))
    finally:
        folder.chmod(0o755)
    assert steps(graph, "0") == {"Up(1) [k=1] -> 1", "Up(1) [k=1] -> 2"}
    assert {path.name for path in folder.iterdir()} == set(files)


def test_libraries_and_a_module_used_in_place_of_another(tmp_path):
    write(
        tmp_path,
        {
            "lib/InFolder.tla": module("InFolder", "One == 1"),
            "Draft.tla": module("Beside", "Three == 3"),
        },
    )
    with zipfile.ZipFile(tmp_path / "lib.jar", "w") as jar:
        jar.writestr("InJar.tla", module("InJar", "Two == 2"))
        # A class file for a Java that does not exist, where TLC looks for a library's code.
        jar.writestr("tlc2/overrides/TLCOverrides.class", b"\xca\xfe\xba\xbe\0\0\x7f\0" + bytes(32))
    graph = graph_of(
        tmp_path,
        "VARIABLE x\nInit == x = <<>>\nNext == x' = <<One, Two, Three>>",
        start="EXTENDS InFolder, InJar, Beside\n",
        others={"Beside": "Three == 0"},
        libraries=(tmp_path / "lib", tmp_path / "lib.jar"),
        modules=(tmp_path / "Draft.tla",),
    )
    assert steps(graph, "<<>>") == {"Next -> <<1, 2, 3>>"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"S.tla": module("T", ""), "S.cfg": PLAIN}, "named T, but its file is named S"),
        ({"S.tla": module("S", "EXTENDS Gone"), "S.cfg": PLAIN}, "cannot find the module Gone"),
        (
            {"S.tla": module("S", "EXTENDS T"), "T.tla": module("T", "INSTANCE S")},
            "cycle: S -> T -> S",
        ),
        ({"S.tla": module("S", "")}, "no config S.cfg"),
    ],
)
def test_what_would_stop_tlc_is_refused_before_it_runs(tmp_path, files, message):
    with pytest.raises(TlaconformError, match=message):
        Model(Settings(spec=write(tmp_path, files) / "S.tla"))


def test_a_library_that_does_not_exist(tmp_path):
    with pytest.raises(TlaconformError, match="library does not exist"):
        model(tmp_path, "", libraries=(tmp_path / "gone",))
