import pytest
from hypothesis import given

from tlaconform.traces.foreign.json_values import JsonValues
from tlaconform.values.from_python import PythonReader
from tlaconform.values.matching import Matcher, resembles
from tlaconform.values.read import read_value
from tlaconform.values.to_json import tagged_json
from tlaconform.values.to_python import converter
from value_strategies import python_values


@given(python_values)
def test_an_object_and_its_log_stand_for_the_same_value(value):
    obj = converter()(value)
    loose = JsonValues("either").read(tagged_json(obj, "x"))
    assert PythonReader([value]).matches(obj, value)
    assert Matcher().fits(loose, value)


def test_tla_text_inside_a_logged_list_stays_exact():
    loose = JsonValues("either", none='"a"').read([None, {"#unserializable": '<<"a">>'}])
    assert Matcher().fits(loose, read_value('<<"a", <<"a">>>>'))
    assert not Matcher().fits(loose, read_value('<<a, <<"a">>>>'))
    assert not Matcher().fits(loose, read_value('<<"a", <<a>>>>'))


def test_a_logged_element_that_the_spec_lacks_is_read_by_all_the_elements_that_it_has():
    loose = JsonValues("either").read([{"kind": "vote", "to": "n2"}])
    like = read_value('{[kind |-> "ask"], [kind |-> "vote", to |-> n1]}')
    assert Matcher().read(loose, like) == read_value('{[kind |-> "vote", to |-> n2]}')


@pytest.mark.parametrize(
    ("written", "actual", "expected"),
    [
        ("[a |-> <<2, 1>>]", "[a |-> {1, 2}]", True),
        ("<<1, 1>>", "{1}", False),
        ('<<"a">>', "{a}", False),
        ("<<<<1, 2>>, <<2, 1>>>>", "{{1, 2}, {3}}", False),
    ],
)
def test_a_written_sequence_resembles_only_the_set_of_its_items(written, actual, expected):
    assert resembles(read_value(written), read_value(actual)) is expected
