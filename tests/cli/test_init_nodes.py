import pytest

from stubs_support import assert_clean, filled_in, imported, invoke, signatures
from support import module, write

JOBS = r"""
    EXTENDS Naturals
    CONSTANTS Workers, N
    VARIABLES pc, done
    Shards == 1..N
    Peers(w) == Workers \ {w}
    Init == pc = [w \in Workers |-> "idle"] /\ done = 0
    Take(w) == pc[w] = "idle" /\ pc' = [pc EXCEPT ![w] = "busy"] /\ UNCHANGED done
    Finish(w) == pc[w] = "busy" /\ done < N /\ done' = done + 1 /\ UNCHANGED pc
    Stop(w) == pc' = [pc EXCEPT ![w] = "idle"] /\ UNCHANGED done
    Next == \E w \in Workers : Take(w) \/ Finish(w) \/ Stop(w)
"""
CONFIG = "CONSTANTS Workers = {w1, w2} N = 2\nINIT Init\nNEXT Next\n"
PLUSCAL = r"""
    EXTENDS Naturals
    CONSTANTS Workers, N
    (* --algorithm Jobs {
      variable done = 0;
      process (worker \in Workers) { Work: done := done + 1 }
    } *)
"""


def write_spec(folder, body=JOBS):
    return write(folder, {"Jobs.tla": module("Jobs", body), "Jobs.cfg": CONFIG})


def started(folder, nodes="Workers", body=JOBS):
    done = invoke(write_spec(folder, body), "init", "Jobs.tla", "--nodes", nodes)
    assert done.returncode == 0, done.output
    assert "TLC could not" not in done.output
    return folder / "jobs_driver.py"


def stubs(folder, *options):
    done = invoke(folder, "stubs", "Jobs.tla", "-o", "jobs_driver.py", *options)
    assert done.returncode == 0, done.output
    return done.output


def methods(file, name="JobsDriver"):
    members = vars(getattr(imported(file.read_text()), name))
    return [name for name, member in members.items() if callable(member)]


def test_a_skeleton_for_nodes_has_no_method_for_an_action(tmp_path):
    file = started(tmp_path)
    text = file.read_text()
    assert methods(file) == ["__init__", "node", "state"]
    assert '\n    nodes = "Workers"\n' in text
    assert signatures(text)["__init__"] == "(self, constants: Constants, folder: Path) -> None"
    assert signatures(text)["node"] == "(self, id: str) -> None"
    for advice in (
        "def node_state(self, id):",
        "crashes = True",
        'crash_step = "Crash"',
        'servers = [("127.0.0.1", 6379)]',
        'messages = "msgs"',
    ):
        assert f"    # {advice}\n" in text
    assert 'impl = "jobs_driver.py:JobsDriver"' in (tmp_path / "pyproject.toml").read_text()
    assert_clean(file)
    stubs(tmp_path, "--check")


def test_a_state_that_leaves_out_variables_passes_mypy(tmp_path):
    file = started(tmp_path)
    file.write_text(filled_in(file.read_text(), state='return {"done": 0}'))
    assert_clean(file)


@pytest.mark.parametrize(
    ("nodes", "id_type"),
    [
        ("Shards", "int"),
        (r'Workers \cup {"reaper"}', "str"),
        (r"""{"it's", "a\"b", "c\\"}""", "str"),
        ("{" + ", ".join(map(str, range(1000, 1040))) + "}", "int"),
        ("{n + 1 :\n  n \\in Shards}", "int"),
    ],
    ids=["definition", "union", "quotes", "long", "lines"],
)
def test_any_constant_set_is_quoted_and_gives_the_type_of_an_id(tmp_path, nodes, id_type):
    file = started(tmp_path, nodes)
    assert imported(file.read_text()).JobsDriver.nodes == nodes
    assert signatures(file.read_text())["node"] == f"(self, id: {id_type}) -> None"
    assert_clean(file)
    stubs(tmp_path, "--check")


def test_several_initial_states_add_the_parameter_state(tmp_path):
    file = started(tmp_path, body=JOBS.replace("done = 0", r"done \in 0..1"))
    text = file.read_text()
    assert signatures(text)["__init__"].startswith("(self, state: State, constants: Constants, ")
    (tmp_path / "Jobs.cfg").write_text(CONFIG.replace("N = 2", 'N = "no number"'))
    assert "TLC could not" in stubs(tmp_path)
    assert signatures(file.read_text())["__init__"] == signatures(text)["__init__"]


@pytest.mark.parametrize("action", ["WorkerCRASHES", "WorkerDies", "KillWorker", "FailStop"])
def test_the_advice_names_the_action_for_a_crash(tmp_path, action):
    body = JOBS.replace("Stop", action).replace("Take", "Readies")
    assert f'# crash_step = "{action}"\n' in started(tmp_path, body=body).read_text()


@pytest.mark.parametrize(
    "more",
    ["Path(a) == a + 1", "Go(path) == path = [from |-> 1, to |-> 2]"],
    ids=["operator", "record"],
)
def test_a_path_of_the_spec_does_not_hide_the_type_of_the_folder(tmp_path, more):
    file = started(tmp_path, body=f"{JOBS}    {more}")
    folder = signatures(file.read_text())["__init__"].partition("folder: ")[2].partition(")")[0]
    assert eval(folder, vars(imported(file.read_text()))).__module__.startswith("pathlib")
    assert_clean(file)


def test_nodes_take_the_place_of_pluscal_processes(tmp_path):
    file = started(tmp_path, body=PLUSCAL)
    assert methods(file) == ["__init__", "node", "state"]
    assert "note" not in stubs(tmp_path, "--check")


def test_a_spec_without_a_config_gets_a_guess_and_a_driver_for_nodes(tmp_path):
    write(tmp_path, {"Jobs.tla": module("Jobs", JOBS)})
    assert invoke(tmp_path, "init", "Jobs.tla", "--nodes", "Workers").returncode == 0
    assert methods(tmp_path / "jobs_driver.py") == ["__init__", "node", "state"]
    stubs(tmp_path, "--check")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["Jobs.tla", "--nodes", "Worker"], "did you mean Workers?"),
        (["Jobs.tla", "--nodes", r"Workers \cup shards"], "did you mean Shards?"),
        (["Jobs.tla", "--nodes", "Zzz"], "no such constant or definition"),
        (["Jobs.tla", "--nodes", "{1,"], "does not parse"),
        (["Jobs.tla", "--nodes", ""], "does not parse"),
        (["Jobs.tla", "--nodes", "DOMAIN pc"], "depends on a variable"),
        (["Jobs.tla", "--nodes", "Peers"], "has parameters"),
        (["Jobs.tla", "--nodes", "N"], "give '1..N'"),
        (["Jobs.tla", "--nodes", "Nat"], "must be a finite set"),
        (["Jobs.tla", "--nodes", r"Workers \cup 3"], "TLC cannot list"),
        (["Pure.tla", "--nodes", "{1}"], "has no variables"),
        (["--example", "setup", "--nodes", "Workers"], "takes no other option"),
    ],
)
def test_a_bad_set_of_nodes_is_an_error_and_nothing_is_written(tmp_path, args, message):
    write(write_spec(tmp_path), {"Pure.tla": module("Pure", "F(a) == ~a")})
    before = {*tmp_path.iterdir()}
    done = invoke(tmp_path, "init", *args)
    assert done.returncode == 2, done.output
    assert message in done.stderr
    assert {*tmp_path.iterdir()} == before


def test_init_says_that_an_existing_suite_gets_no_nodes(tmp_path):
    assert invoke(write_spec(tmp_path), "init", "Jobs.tla").returncode == 0
    assert "--nodes is not used" in invoke(tmp_path, "init", "Jobs.tla", "--nodes", "N").output


def test_stubs_keeps_the_edits_of_a_driver_for_nodes_and_adds_no_action(tmp_path):
    file = started(tmp_path)
    text = filled_in(file.read_text(), __init__="self.folder = folder", node="print(id)")
    text = text.replace("def node(", "async def node(").replace("# crashes", "crashes")
    text = text.replace('nodes = "Workers"', 'nodes = "Workers \\\\cup Workers"')
    text = text[: text.index("\n    def state(")]
    file.write_text(text)
    stubs(tmp_path, "--check")

    write_spec(tmp_path, JOBS.replace("Stop", "Pause") + "    Limit == 7")
    stubs(tmp_path)
    assert "LIMIT" in file.read_text()
    assert file.read_text().endswith(text[text.index("class JobsDriver") :])


def test_stubs_follows_a_change_in_the_type_of_an_id(tmp_path):
    file = started(tmp_path)
    (tmp_path / "Jobs.cfg").write_text(CONFIG.replace("w1, w2", "1, 2"))
    stubs(tmp_path)
    assert signatures(file.read_text())["node"] == "(self, id: int) -> None"


def test_stubs_notes_a_set_that_the_spec_has_lost_and_leaves_node_alone(tmp_path):
    file = started(tmp_path, "Shards")
    write_spec(tmp_path, JOBS.replace("Shards", "Shard"))
    assert "did you mean Shard?" in stubs(tmp_path)
    assert file.read_text().count("TODO") == 1  # at the constant SHARDS
    assert signatures(file.read_text())["node"] == "(self, id: int) -> None"


@pytest.mark.parametrize(
    "code",
    [
        'class Cluster:\n    nodes = "Workers"\n    def node(self, id): ...\n',
        'SET = "Workers"\nclass Cluster:\n    nodes = SET\n    def node(self, id): ...\n',
        'class Base:\n    def node(self, id): ...\nclass Cluster(Base):\n    nodes = "Workers"\n',
    ],
    ids=["plain", "no literal", "inherited"],
)
def test_stubs_adds_no_method_to_a_driver_for_nodes_that_was_written_by_hand(tmp_path, code):
    write(write_spec(tmp_path), {"jobs_driver.py": code})
    stubs(tmp_path)
    text = (tmp_path / "jobs_driver.py").read_text()
    assert signatures(text).keys() == {"node", "peers"}
    assert "JobsDriver" not in text


def test_stubs_still_adds_actions_to_a_driver_with_nodes_but_no_node(tmp_path):
    code = 'class JobsDriver:\n    nodes = "Workers"\n'
    stubs(write(write_spec(tmp_path), {"jobs_driver.py": code}))
    assert "take" in methods(tmp_path / "jobs_driver.py")


def test_the_ordinary_skeleton_gives_advice_on_crashes(tmp_path):
    stubs(write_spec(tmp_path))
    text = (tmp_path / "jobs_driver.py").read_text()
    assert '`recover(cls, folder)`.\n    # crashes = {"Add"}\n' in text
