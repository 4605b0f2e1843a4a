"""The driver with `process` that is written for a PlusCal algorithm."""

import re

import pytest

from stubs_support import assert_clean, generate, imported, invoke, signatures
from support import module, write

SHOP = r"""
EXTENDS Naturals, Sequences
CONSTANT Workers
(* --algorithm Shop
variables n = 0;
procedure Bump() begin
  Add: n := n + 1; \* # tla: Fake
       return;
end procedure;
fair process worker \in Workers begin
  Start: call Bump();
end process
process clerk \in 5..6 begin
  Start: await n > 0;
end process;
process guest \in {7} begin
  Leave: await n > 1;
end process;
end algorithm *)
Idle == pc[5] = "Done"
"""
ALGORITHM = r"""
(* --algorithm M {
  variable stack = 0;
  process (p \in {1, 2}) {
    Put: stack := 1;
    Get: if (stack \in {1}) { stack := 0 }
  }
} *)
"""
TRANSLATION = r"""
VARIABLES stack, pc
ProcSet == {1, 2}
Init == stack = 0 /\ pc = [self \in ProcSet |-> "Put"]
Put(self) == pc[self] = "Put" /\ stack' = 1 /\ pc' = [pc EXCEPT ![self] = "Get"]
Get(self) == pc[self] = "Get" /\ stack' = 0 /\ pc' = [pc EXCEPT ![self] = "Done"]
p(self) == Put(self) \/ Get(self)
Reset == stack' = 0 /\ UNCHANGED pc
Next == (\E self \in {1, 2} : p(self)) \/ Reset
"""
SPEC = ALGORITHM + TRANSLATION


def markers(text):
    return re.findall(r"#\s*tla:\s*(\w+)", text)


def test_init_writes_a_method_for_each_declaration_and_procedure(tmp_path):
    config = "SPECIFICATION Spec CONSTANT Workers = {w}"
    write(tmp_path, {"Shop.tla": module("Shop", SHOP), "Shop.cfg": config})
    assert invoke(tmp_path, "init", "Shop.tla").returncode == 0
    text = (tmp_path / "shop_driver.py").read_text()
    assert markers(text) == ["Start_", "Start", "Leave", "Add"]
    assert "# > Start: call Bump();\n        # tla: Start_\n        raise NotImpl" in text
    assert "if id in WORKERS:" in text and "elif id in (5, 6):" in text
    assert signatures(text)["idle"] == "(*, state: WholeState) -> bool"
    code = imported(text)
    assert [*code.State.__annotations__] == ["n"] and "pc" in code.WholeState.__annotations__
    for process, method in ("w", "run_worker"), (6, "run_clerk"), (7, "run_guest"):
        with pytest.raises(NotImplementedError) as error:
            object.__new__(code.ShopDriver).process(process)
        assert error.traceback[-1].name == method
    assert_clean(tmp_path / "shop_driver.py")


def test_one_declaration_is_process_itself_and_other_actions_keep_their_methods(tmp_path):
    _, text = generate(tmp_path, SPEC)
    assert [*signatures(text)] == ["proc_set", "__init__", "process", "reset", "state"]
    assert signatures(text)["process"] == "(self, id: int) -> None"
    assert "# > Get: if (stack \\in {1}) { stack := 0 }\n        # tla: Get\n" in text
    assert [*imported(text).State.__annotations__] == ["stack"]
    assert not generate(tmp_path, SPEC)[0].is_needed


def test_a_label_that_only_the_translation_has_is_quoted_from_there(tmp_path):
    _, text = generate(tmp_path, ALGORITHM.replace("Get:", "Take:") + TRANSLATION)
    assert markers(text) == ["Put", "Get"] and "# > Get(self) == pc[self]" in text


@pytest.mark.parametrize("spec", [TRANSLATION, SPEC.replace("Reset", "Process")])
def test_labels_keep_their_methods_without_an_algorithm_or_beside_an_action_process(tmp_path, spec):
    _, text = generate(tmp_path, spec)
    assert {"put", "get"} < signatures(text).keys() and not markers(text)
    assert '# blocks = {"Get"}' in text


def test_an_update_leaves_the_methods_of_labels_alone(tmp_path):
    method = "    def put(self, id):\n        return 1\n"
    write(tmp_path, {"m.py": f"class MDriver:\n{method}\n    def state(self): ...\n"})
    _, text = generate(tmp_path, SPEC)
    assert method in text and "removed" not in text and not markers(text)


@pytest.mark.parametrize("has_markers", [True, False])
def test_an_update_leaves_the_code_of_process_alone(tmp_path, has_markers):
    _, text = generate(tmp_path, SPEC)
    text = text.replace("def process", "async def process")
    text = text if has_markers else re.sub(r"# tla: \w+", "# marked in another file", text)
    (tmp_path / "m.py").write_text(text)
    update, after = generate(tmp_path, SPEC.replace("Get", "Take"))
    assert update.notes == []
    assert after.partition("async def")[2] == text.partition("async def")[2]


def test_stubs_tells_of_labels_and_markers_that_do_not_match(tmp_path):
    _, text = generate(tmp_path, SPEC)
    text = text.replace("# tla: Put", "").replace("# tla: Get", "# tla: Gone")
    text = text.replace('# labels = {"Label": (function,', 'labels = {"Put": (print,')
    write(tmp_path, {"m.py": text})
    output = invoke(tmp_path, "stubs", "M.tla", "-o", "m.py", "--check").output
    assert "has no marker for Get;" in output and "marks Gone, but the spec has no" in output
