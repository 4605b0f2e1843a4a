import array
import enum
from collections import OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass
from types import MappingProxyType

import attrs
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlaconform.values import from_python
from tlaconform.values.from_python import PythonReader
from tlaconform.values.frozen import FrozenMap
from tlaconform.values.matching import NoMeaning
from tlaconform.values.model import ModelValue
from tlaconform.values.read import read_value
from tlaconform.values.snapshot import recognise
from tlaconform.values.to_python import converter
from value_strategies import python_values

A = ModelValue("a")
Named = namedtuple("Named", "side_a from_")
Kind = enum.Enum("Kind", {"ONE": 1, "A": "a", "PAIR": (1, 2)})


@dataclass(unsafe_hash=True)
class Data:
    side_a: object
    from_: object


@attrs.define
class Attrs:
    _side_a: int
    from_: str


class Model(pydantic.BaseModel, extra="allow"):
    first: int = pydantic.Field(alias="SideA")


class AlwaysEqual:
    def __eq__(self, other):
        return True

    def __hash__(self):
        return hash(1)


class LyingInt(AlwaysEqual, int):
    pass


class LyingStr(AlwaysEqual, str):
    def __hash__(self):
        return hash("a")


class LyingList(AlwaysEqual, list):
    pass


RECORD = "[SideA |-> 1, from |-> a]"


@pytest.mark.parametrize(
    ("text", "obj"),
    [
        ('<<1, "a", a, <<1, 2>>>>', [Kind.ONE, Kind.A, Kind.A, Kind.PAIR]),
        ("<<a, a>>", [A, "a"]),
        ("1..2", range(1, 3)),
        ("{1, 3}", range(1, 4, 2)),
        ("1..1000000000", range(1, 10**9 + 1)),
        ("{a}", {"a": 0.5}.keys()),
        ("<<7, 8>>", deque([7, 8])),
        ("<<7, 8>>", {2: 8, 1: 7}),
        ("<<1, a>>", Named(1, "a")),
        ("(<<a, 1>> :> {a})", defaultdict(set, {("a", 1): {"a"}})),
        ("(a :> TRUE)", MappingProxyType({"a": True})),
        ("(SideA :> 1 @@ from :> 2)", Data(1, 2)),
        ("{a}", pydantic.RootModel[set[str]]({"a"})),
        *((RECORD, cls(1, "a")) for cls in (Data, Attrs, Named)),
        (RECORD, Model(**{"SideA": 1, "from": "a"})),
    ],
)
def test_what_python_may_return(text, obj):
    value = read_value(text)
    reader = PythonReader([value])
    assert reader.read(obj) == value
    assert reader.matches(obj, value)


def cyclic():
    items = [1]
    items += items, items
    return items


def set_of(item):
    return frozenset([item])


WRAPPERS = {
    "alone": lambda x: x,
    "list": lambda x: [x],
    "dict": lambda x: {"k": x},
    "key": lambda x: {x: 5},
    "ordered": lambda x: OrderedDict(k=x),
    "set": set_of,
    "set of tuples": lambda x: {(x, "b")},
    "beside a model value": lambda x: [{"k": x, "m": A}],
    "records beside a model value": lambda x: [{"k": x}, {"m": A}],
    "dataclass": lambda x: {Data(x, "b")},
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (1, True),
        (False, 0),
        (1, LyingInt(2)),
        ("a", LyingStr("b")),
        ("a", A),
        ((1,), LyingList([2])),
        (set_of(1), (1,)),
        (frozenset(), ()),
        ((), frozenset()),
    ],
    ids=repr,
)
def test_no_cache_hides_a_difference(wrap, right, wrong):
    expected = PythonReader([]).read(wrap(right))
    reader = PythonReader([expected])
    for _ in range(2):
        assert reader.matches(wrap(right), expected)
        assert not reader.matches(wrap(wrong), expected)


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.parametrize("wrong", [1.0, AlwaysEqual()], ids=["float", "liar"])
def test_no_cache_hides_what_has_no_meaning(wrap, wrong):
    reader = PythonReader([])
    expected = reader.read(wrap(1))
    with pytest.raises(NoMeaning):
        reader.matches(wrap(wrong), expected)


def test_a_buffer_is_not_remembered_as_its_bytes():
    reader = PythonReader([])
    numbers = array.array("b", [1])
    assert reader.read([numbers]) == ((1,),)
    with pytest.raises(NoMeaning):
        reader.read([numbers.tobytes()])


@pytest.mark.parametrize("beside", ["plain", A])
def test_a_change_to_an_object_seen_before_is_caught(beside):
    inner, record = [1], Data(1, 2)
    for obj, change in [
        ([inner, beside], inner.pop),
        ([record], lambda: vars(record).update(from_=3)),
    ]:
        reader = PythonReader([])
        expected = reader.read(obj)
        change()
        assert not reader.matches(obj, expected)


@given(st.lists(python_values, min_size=1, max_size=4))
def test_one_lifter_keeps_many_values_apart(some):
    reader = PythonReader(some)
    for value in some * 2:
        obj = converter()(value)
        assert [reader.matches(obj, other) for other in some] == [value == o for o in some]


def test_the_memo_is_bounded(monkeypatch):
    monkeypatch.setattr(from_python, "_MEMO_BYTES", 2000)
    reader = PythonReader([])
    assert all(reader.matches([n], (n,)) for n in range(100))
    assert len(reader._memo) <= 11


def test_a_name_is_a_model_value_only_where_no_string_is_meant():
    reader = PythonReader(
        read_value('{[x |-> a, y |-> "a", z |-> a], [x |-> b, y |-> "c", z |-> "a"]}')
    )
    lifted = reader.read(dict.fromkeys("xyz", "a"))
    assert lifted == read_value('[x |-> a, y |-> "a", z |-> "a"]')


def test_a_name_in_the_wrong_place_is_still_read_as_the_model_value():
    reader = PythonReader([read_value('[x |-> {}, y |-> a, z |-> "c"]')])
    lifted = reader.read({"x": {"a", "q"}, "y": "a", "z": "a"})
    assert lifted == read_value('[x |-> {a, "q"}, y |-> a, z |-> "a"]')


def test_the_keys_of_a_dict_are_data_and_match_exactly():
    value = read_value("[Alice |-> 1]")
    assert not PythonReader([value]).matches({"alice": 1}, value)


def test_an_exact_field_name_wins_over_snake_case():
    value = read_value("[SideA |-> 5, side_a |-> 1, from |-> 2]")
    assert PythonReader([value]).read(Data(1, 2)) == read_value("[side_a |-> 1, from |-> 2]")


def test_none_stands_for_the_named_value():
    assert PythonReader([], none=A).read([None, {None: 1}]) == read_value("<<a, (a :> 1)>>")


def nested(depth):
    obj = []
    for _ in range(depth):
        obj = [obj]
    return obj


@pytest.mark.parametrize(
    ("obj", "path", "message"),
    [
        ({"b": [1, 2, 0.5]}, ".b[3]", "float 0.5"),
        (None, "", "`none`"),
        ([{b"x"}], "[1][*]", "bytes"),
        ({"my id": object()}, '["my id"]', "type object"),
        ([{0.5: 1}], "[1]", "in a key"),
        (iter([1]), "", "list_iterator"),
        (cyclic(), "[2]", "contains itself"),
        ({"a": 1, A: 2}, "", "two keys both stand for a"),
        (Data.__new__(Data), ".side_a", "not set"),
        (nested(5000), "[1]" * 151, "nested"),
    ],
    ids=lambda part: part[:12] if isinstance(part, str) else "",
)
def test_what_has_no_meaning_is_an_error_with_a_path(obj, path, message):
    with pytest.raises(NoMeaning, match=message) as error:
        PythonReader([read_value("(a :> 1)")]).read(obj)
    assert error.value.path == path


def test_only_what_cannot_change_is_known_by_its_identity():
    reader, inner = PythonReader([]), [1]
    for holder in (inner,), FrozenMap({"a": inner}):
        inner[:] = [1]
        assert recognise(holder) is None
        before = reader.read(holder)
        inner[:] = [True]
        assert reader.read(holder) != before
    one, true = frozenset([1]), frozenset([True])
    assert recognise(one) and recognise(true)
    assert reader.read(one) != reader.read(true)
