import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlaconform.values.model import TRUE
from tlaconform.values.table import Table, load_table
from value_strategies import values


@given(st.lists(values, max_size=4))
def test_values_survive_json(some):
    table = Table()
    indices = [table.add(value) for value in some]
    loaded = load_table(json.loads(json.dumps(table.rows)))
    assert [loaded[index] for index in indices] == some
    assert len(set(loaded)) == len(loaded)


def test_the_stored_form():
    table = Table()
    table.add((1, TRUE, frozenset([1, "a"]), 1))
    assert json.dumps(table.rows) == '[1, true, "a", ["s", 0, 2], ["t", 0, 1, 3, 0]]'


def test_rows_do_not_depend_on_the_hash_seed():
    program = """
from tlaconform.values import read, table
rows = table.Table()
rows.add(read.read_value('SUBSET {"a", "b", c, d, [x |-> e, y |-> "f"]}'))
print(rows.rows)
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    "row",
    [
        *(None, 1.0, {}, [], [[]], ["x"], ["m"], ["m", 1], ["o", "a", "b"]),
        *(["t", 2], ["t", -1], ["t", True], ["t", "0"], ["s", 0, 0]),
        *(["f", 0], ["f", 0, 1, 0, 1]),
    ],
    ids=str,
)
def test_a_bad_row_is_refused(row):
    with pytest.raises(ValueError, match="value 2 "):
        load_table([5, "a", row])


def test_a_bad_table_is_refused():
    with pytest.raises(ValueError, match="not a list"):
        load_table({})
    with pytest.raises(ValueError, match="nested"):
        load_table([0, *(["t", index] for index in range(1000))])
