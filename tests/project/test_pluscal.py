"""A PlusCal algorithm is checked as it stands, whether or not its file has a translation."""

import pytest

from explore_support import graph_of, model, state_text, steps
from support import module, run, run_json, write
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.values.show import show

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
PROSE = "(* This file has no BEGIN TRANSLATION. *)\n"
START = "EXTENDS Naturals\n"


@pytest.mark.parametrize(
    "body", [PROSE + LIMIT + ALGORITHM, LIMIT + ALGORITHM + MARKERS, ALGORITHM + LIMIT + MARKERS]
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
    assert "is stale" in run(tmp_path, "replay", "s.json", "--impl", "d.py").stderr
    done = run(tmp_path, "diff", "old/S.tla", "S.tla", "--config", "S.cfg")
    assert (done.returncode, "Use" in done.stdout) == (1, True), done.output


TICKS = r"""
(* --algorithm ticks {
  variables n = 0, kept = 0;
  define { Most == 2 }
  process (p \in {1}) { Tick: if (n < Most) { n := n + 1 }; assert n < 9 }
} *)
"""
# As an early translator lays it out, with checksums that fit nothing and fairness added by hand.
TRANSLATED_TICKS = r"""
\* BEGIN TRANSLATION (chksum(pcal) = "0" /\ chksum(tla) = "0")
VARIABLES pc, n, kept
Most == 2
vars == << pc, n, kept >>
ProcSet == ({1})
Init == /\ n = 0 /\ kept = 0 /\ pc = [self \in ProcSet |-> CASE self \in {1} -> "Tick"]
Tick(self) == /\ pc[self] = "Tick"
              /\ IF n < Most THEN n' = n + 1 ELSE TRUE /\ UNCHANGED n
              /\ Assert(n' < 9, "Failure of assertion at line 77, column 1.")
              /\ pc' = [pc EXCEPT ![self] = "Done"]
              /\ UNCHANGED << kept >>
p(self) == Tick(self)
Next == (\E self \in {1}: p(self)) \/ ((\A self \in ProcSet: pc[self] = "Done") /\ UNCHANGED vars)
Spec == Init /\ [][Next]_vars /\ SF_vars(Next)
\* END TRANSLATION
"""
WITH_TLC = "EXTENDS Naturals, TLC\n"


def test_a_current_translation_of_another_version_is_used(tmp_path):
    graph = graph_of(tmp_path, TICKS + TRANSLATED_TICKS, SPECIFICATION, start=WITH_TLC)
    assert graph.variables == ("pc", "n", "kept")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("n + 1", "n + 2", "Tick(self) =="), ("Most == 2", "Most == 0", "Most == 2")],
)
def test_a_stale_translation_is_refused_in_an_imported_module_too(tmp_path, old, new, line):
    others = {"Ticks": WITH_TLC + TICKS.replace(old, new) + TRANSLATED_TICKS}
    with pytest.raises(TlaconformError, match="not that of the PlusCal algorithm") as error:
        model(tmp_path, "", SPECIFICATION, start="EXTENDS Ticks\n", others=others)
    assert error.value.location.file.endswith("Ticks.tla")
    assert error.value.location.excerpt.startswith(line)
    assert new in error.value.detail
    others["Ticks"] = others["Ticks"].replace("BEGIN TRANSLATION", "")  # as the fix says
    model(tmp_path, "", SPECIFICATION, start="EXTENDS Ticks\n", others=others)


def test_an_algorithm_after_the_end_of_its_module_is_compared_too(tmp_path):
    text = module("S", WITH_TLC + TRANSLATED_TICKS) + TICKS.replace("n + 1", "n + 2")
    write(tmp_path, {"S.tla": text, "S.cfg": SPECIFICATION})
    with pytest.raises(TlaconformError, match="not that of the PlusCal algorithm"):
        Model(Settings(spec=tmp_path / "S.tla"))


def test_an_argument_replaces_no_name_in_a_macro_that_is_called(tmp_path):
    body = r"""
        (* --algorithm names
        variables a = 0, b = 0, c = 0, d = 0, total = 5;
        macro bound() begin with g \in {1} do a := g end with end macro;
        macro between() begin bound(); b := total end macro;
        macro quantified() begin c := CHOOSE k \in 1..3 : k > 2 end macro;
        macro borrowing() begin d := lent.g end macro;
        macro outer(g, total, k, lent) begin
          await /\ [g |-> g].g = 7 /\ \/ total = 8
                                      \/ k = 0
                /\ k = 9;
          between(); quantified(); borrowing()
        end macro;
        begin Go: outer(7, 8, 9, [g |-> 4])
        end algorithm *)
    """
    graph = graph_of(tmp_path, body, SPECIFICATION, start=START)
    assert graph.valuation(1) == {"a": 1, "b": 5, "c": 3, "d": 4, "total": 5, "pc": "Done"}


def test_a_capture_that_cannot_be_avoided_is_refused(tmp_path):
    captured = r"""
        (* --algorithm room {
          variables last = 0;
          macro pick() { with (g \in {1}) { last := g } }
          macro visit(g) { pick() }
          { Visit: visit(7) }
        } *)
        \* BEGIN TRANSLATION
        VARIABLES last, pc
        vars == << last, pc >>
        Init == last = 0 /\ pc = "Visit"
        Visit == pc = "Visit" /\ (\E g \in {1}: last' = 7) /\ pc' = "Done"
        Next == Visit
        \* END TRANSLATION
    """
    with pytest.raises(TlaconformError, match="has put a macro's argument into") as error:
        model(tmp_path, captured, start=START)
    assert error.value.fix.startswith("rename the parameter g of the macro visit")
    own = captured.partition("\\* BEGIN")[0].replace("{ pick() }", "{ with (g = 1) { last := g } }")
    with pytest.raises(TlaconformError, match="visit binds its own parameter g") as error:
        model(tmp_path, own, start=START)
    assert "macro visit" in line_of(tmp_path, error)


UNICODE = {
    "P": """
        (* --algorithm dial
        variables pos ∈ 0‥0, seen = ⟨⟩;
        begin Turn:
          await pos ≤ 0 ∧ (∨ pos ∈ ℕ ∧ pos ≠ 0
                           ∨ pos = 0);
          seen ≔ [to ↦ "→é"] ‖ pos≔pos + 1;
        end algorithm *)
    """,
    "C": """
        (* --algorithm dial {
          variables pos ∈ 0‥0, seen = ⟨⟩; \\* ∀ is only a comment here
          { Turn: with (d ∈ {1}) { await pos ≤ 0 ∧ (∧ ∀ i ∈ {1} : i ≥ d
                                                    ∧ ¬FALSE);
                                   seen ≔ [to ↦ "→é"] ‖ pos≔pos + d } }
        } *)
    """,
}


@pytest.mark.parametrize("body", UNICODE.values(), ids=UNICODE)
def test_unicode_is_translated_and_errors_keep_their_places(tmp_path, body):
    graph = graph_of(tmp_path, body, SPECIFICATION, start=START)
    assert (graph.valuation(1)["pos"], show(graph.valuation(1)["seen"])) == (1, '[to |-> "→é"]')
    with pytest.raises(TlaconformError, match="translator rejects") as error:
        model(tmp_path, body.replace("pos≔pos", "pos≔ ≔pos"), SPECIFICATION, start=START)
    assert line_of(tmp_path, error) == error.value.location.excerpt
    assert "pos≔ ≔pos" in error.value.location.excerpt
