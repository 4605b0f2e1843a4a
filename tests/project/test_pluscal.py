"""A PlusCal algorithm that has not been translated."""

import pytest

from explore_support import graph_of, model, state_text, steps
from support import module, run, run_json, write
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError

SPECIFICATION = "SPECIFICATION Spec"
ALGORITHM = r"""
(* --fair algorithm Count
variables n = 0, last;
define Room == n < Limit end define;
process worker \in {1}
begin
  Add: if Room then n := n + 1; last := "a  b"; end if;
  Use: await n > 0; n := 6 \div n;
end process;
end algorithm *)
"""
LIMIT = "Limit == 1\n"
MARKERS = "\\* BEGIN TRANSLATION\n\\* END TRANSLATION\n"
START = "EXTENDS Naturals\n"


@pytest.mark.parametrize(
    "body", [LIMIT + ALGORITHM, LIMIT + ALGORITHM + MARKERS, ALGORITHM + LIMIT + MARKERS]
)
def test_the_translation_is_explored(tmp_path, body):
    graph = graph_of(
        tmp_path, body + "Safe == n < 7", SPECIFICATION + " INVARIANT Safe", start=START
    )
    assert [name for name, each in graph.actions.items() if each.is_step and not each.optional] == [
        "Add",
        "Use",
    ]
    assert any('"a  b"' in each for each in steps(graph, state_text(graph, 0)))
    assert len(graph.explored_states) == 3


def line_of(folder, error):
    return (folder / "S.tla").read_text().splitlines()[error.value.location.line - 1]


def test_errors_point_at_the_users_own_lines(tmp_path):
    with pytest.raises(TlaconformError, match="violates its invariant") as error:
        body = f"{LIMIT}{ALGORITHM}Safe == n < 6"
        graph_of(tmp_path, body, SPECIFICATION + " INVARIANT Safe", start=START)
    assert line_of(tmp_path, error) == "Safe == n < 6"
    with pytest.raises(TlaconformError, match="cannot evaluate") as error:
        explore(
            model(
                tmp_path,
                LIMIT + ALGORITHM.replace(r"\div n", r"\div <<>>[n]"),
                SPECIFICATION,
                start=START,
            )
        )
    assert line_of(tmp_path, error).startswith("  Use:")
    with pytest.raises(TlaconformError, match="translator rejects") as error:
        model(
            tmp_path, LIMIT + ALGORITHM.replace("end if", "end while"), SPECIFICATION, start=START
        )
    assert line_of(tmp_path, error).startswith("  Add:")


def test_an_algorithm_beside_a_machine_written_by_hand_is_a_comment(tmp_path):
    graph = graph_of(tmp_path, ALGORITHM + "Next == x' = 1 /\\ y' = y")
    assert graph.variables == ("x", "y")


def test_a_change_to_the_algorithm_is_noticed(tmp_path):
    text = module("S", START + LIMIT + ALGORITHM)
    driver = """
        class Driver:
            n = 0
            def add(self, worker): self.n += 1
            def use(self, worker): self.n = 6 // self.n
            def state(self): return {"n": self.n}
    """
    write(tmp_path, {"S.tla": text, "old/S.tla": text, "S.cfg": SPECIFICATION, "d.py": driver})
    assert run(tmp_path, "trace", "S.tla", "-o", "s.json").returncode == 0
    (suite,) = run_json(tmp_path, "replay", "s.json", "--impl", "d.py").json["suites"]
    assert (suite["exhaustive"], suite["notices"]) == (True, [])
    write(tmp_path, {"S.tla": text.replace("6 ", "4 ")})
    assert "is stale" in run(tmp_path, "replay", "s.json", "--impl", "d.py").stdout
    done = run(tmp_path, "diff", "old/S.tla", "S.tla", "--config", "S.cfg")
    assert (done.returncode, "Use" in done.stdout) == (1, True), done.output
