from __future__ import annotations

import copy
import enum
import functools
import json
import pickle
from collections import Counter, OrderedDict, abc, defaultdict, deque
from dataclasses import dataclass, field
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    TypedDict,
    TypeVar,
)

import attrs
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typing_extensions import TypeAliasType

from tlaconform.values.from_python import PythonReader
from tlaconform.values.frozen import FrozenMap
from tlaconform.values.model import ModelValue
from tlaconform.values.read import read_value
from tlaconform.values.to_python import converter, parameter_types
from value_strategies import python_values

if TYPE_CHECKING:
    from decimal import Decimal

T = TypeVar("T")
A = ModelValue("a")
Seat = NewType("Seat", str)
Tree = list["Tree"]
Nest = TypeAliasType("Nest", "list[Nest] | int")
Pairs = TypeAliasType("Pairs", list[tuple[T, T]], type_params=(T,))
Suit = enum.Enum("Suit", {"A": "a", "ONE": 1})


@dataclass(frozen=True)
class Card:
    suit: Suit
    face_up: bool

    def __post_init__(self):
        if self.suit is Suit.ONE:
            raise ValueError("no such card")


@dataclass
class Node:
    items: list[int]
    next: Node | None


@dataclass
class Box(Generic[T]):
    item: T


@dataclass
class Late:
    n: int = field(init=False, default=0)


@dataclass
class Ping:
    type: Literal["ping"]


@dataclass
class Pong:
    type: Literal["pong"]
    from_: str = ""


@attrs.define
class Hand:
    _cards: list[int]


class Model(pydantic.BaseModel):
    seats: set[str] = pydantic.Field(alias="Players")


class Point(NamedTuple):
    x: int
    y: str


class Entry(TypedDict):
    log: list[int]
    note: NotRequired[str]


CARD = "[suit |-> a, faceUp |-> TRUE]"
FITS = [
    (None, "<<TRUE, 1, a, {[x |-> <<>>]}>>", (True, 1, A, frozenset([FrozenMap(x=())]))),
    (str, "a", "a"),
    (str | ModelValue, "a", A),
    (int | bool, "TRUE", True),
    (Annotated[list[Seat], "note"], "<<a>>", ["a"]),
    (dict[int, Card], f"<<{CARD}>>", {1: Card(Suit.A, True)}),
    (dict[str, Any], "(a :> <<1>>)", {"a": (1,)}),
    (dict, "<<>>", {}),
    (tuple[str, list[int]], "<<a, <<1>>>>", ("a", [1])),
    (tuple[str, ...], "<<a, a>>", ("a", "a")),
    (deque[Suit], '<<1, "a">>', deque([Suit.ONE, Suit.A])),
    (set[Card], f"{{{CARD}}}", {Card(Suit.A, True)}),
    (abc.Sequence[str], "<<a, b>>", ("a", "b")),
    (abc.Iterable[str], "{a}", frozenset("a")),
    (abc.Mapping[str, list[int]], "(a :> <<1>>)", FrozenMap(a=[1])),
    (abc.MutableSet[int], "{1}", {1}),
    (defaultdict[str, list[int]], "(a :> <<1>>)", defaultdict(list, a=[1])),
    (OrderedDict[str, int], "[b |-> 1, a |-> 2]", OrderedDict(a=2, b=1)),
    (Counter[str], "(a :> 2)", Counter(a=2)),
    (Box[Box[str]], "[item |-> [item |-> a]]", Box(Box("a"))),
    (list[Pong | Ping], '<<[type |-> "ping"]>>', [Ping("ping")]),
    (Ping | Pong, '[type |-> "pong", from |-> a]', Pong("pong", "a")),
    (Hand, "[cards |-> <<1>>]", Hand([1])),
    (Model, "[Players |-> {a}]", Model(Players={"a"})),
    (Point, "[x |-> 1, y |-> a]", Point(1, "a")),
    (Point, "<<1, a>>", Point(1, "a")),
    (Entry, "[log |-> <<1>>, note |-> a]", {"log": [1], "note": "a"}),
    (Entry, "[log |-> <<1>>]", {"log": [1]}),
    (Nest, "<<1, <<<<2>>>>>>", [1, [[2]]]),
    (Pairs[str], "<<<<a, a>>>>", [("a", "a")]),
]


@pytest.mark.parametrize(("annotation", "text", "obj"), FITS, ids=[str(row[0]) for row in FITS])
def test_an_annotation_steers_what_python_gets_and_it_lifts_back(annotation, text, obj):
    value = read_value(text)
    given = converter(annotation)(value)
    assert repr(given) == repr(obj)
    assert type(given) is type(obj)
    assert PythonReader([value]).matches(given, value)


def test_a_field_outside_the_constructor_is_set():
    assert converter(Late)(read_value("[n |-> 5]")).n == 5


@pytest.mark.parametrize(
    ("annotation", "text"),
    [
        (list[int], "{1}"),
        (list[int], "<<1, TRUE>>"),
        (list[Literal[1]], "<<TRUE>>"),
        (Suit, "TRUE"),
        (set[str], '{a, "a"}'),
        (dict[str, int], '(a :> 1 @@ "a" :> 2)'),
        (set[list[int]], "{<<1>>}"),
        (Card, "[suit |-> a]"),
        (Card, "[suit |-> a, faceUp |-> TRUE, more |-> 1]"),
        (Card, "[suit |-> 1, faceUp |-> TRUE]"),
        (Entry, '[note |-> "x"]'),
        (abc.Callable[[int], int], "<<1>>"),
        ("Unknown", "<<1>>"),
    ],
    ids=str,
)
def test_what_does_not_fit_is_passed_unconverted(annotation, text):
    value = read_value(text)
    assert repr(converter(annotation)(value)) == repr(converter()(value))


@given(python_values, st.sampled_from([row[0] for row in FITS]), st.sampled_from([None, A, "a"]))
def test_whatever_python_gets_lifts_back(value, annotation, none):
    # Where a name and a string are spelt alike, an annotation of `str` cannot tell them apart.
    if annotation is None or "ModelValue" not in repr(value):
        assert PythonReader([value], none).matches(converter(annotation, none)(value), value)


@pytest.mark.parametrize(
    ("annotation", "obj"),
    [(None, (None,)), (list, [None]), (list[str | None], [None]), (list[str], ["a"])],
)
def test_none_is_given_where_it_is_allowed(annotation, obj):
    assert converter(annotation, none=A)((A,)) == obj


def test_a_recursive_class():
    value = read_value("[items |-> <<1>>, next |-> [items |-> <<>>, next |-> a]]")
    assert converter(Node, none=A)(value) == Node([1], Node([], None))


def spoil(obj):
    """Change everything in it that can be changed."""
    parts = list(obj.values()) if isinstance(obj, dict) else []
    if isinstance(obj, abc.Collection) and not isinstance(obj, str):
        parts += obj
    for part in [*parts, getattr(obj, "__dict__", None), getattr(obj, "_cards", None)]:
        if part is not None and not isinstance(part, enum.Enum):
            spoil(part)
    if hasattr(obj, "clear") and not isinstance(obj, FrozenMap):
        obj.clear()


@pytest.mark.parametrize(("annotation", "text", "obj"), FITS, ids=[str(row[0]) for row in FITS])
def test_changing_an_argument_does_not_reach_the_next_call(annotation, text, obj):
    convert, value = converter(annotation), read_value(text)
    spoil(convert(value))
    assert convert(value) == obj


def test_the_default_mapping_is_frozen_hashable_and_easy_to_copy():
    mapping = converter()(read_value("[b |-> 2, a |-> 1]"))
    for change in [
        lambda: mapping.__setitem__("a", 5),
        lambda: mapping.__delitem__("a"),
        lambda: mapping.update(a=5),
        lambda: mapping.setdefault("c"),
        lambda: mapping.pop("a"),
        mapping.popitem,
        mapping.clear,
    ]:
        with pytest.raises(TypeError, match="annotate the parameter as a dict"):
            change()
    other = mapping
    other |= {"c": 3}
    mapping.__init__(c=3)
    assert json.dumps(mapping) == '{"a": 1, "b": 2}'
    assert other == {**mapping, "c": 3}
    twins = {
        mapping,
        copy.copy(mapping),
        copy.deepcopy(mapping),
        pickle.loads(pickle.dumps(mapping)),
    }
    assert len(twins) == 1
    assert type(mapping.copy()) is dict


class Driver:
    @dataclass
    class Inner:
        n: int

    def __init__(self, state: Inner, bare): ...

    @functools.cache  # noqa: B019
    def step(self, card: Card, price: Decimal, prices: list[Decimal], bad: 1 / 0): ...

    def grow(self, tree: Tree): ...


def test_parameter_types_are_resolved_one_by_one():
    types = {"card": Card, "price": Any, "prices": list[Any], "bad": Any}
    assert parameter_types(Driver.step) == types
    assert parameter_types(functools.partial(Driver.step, None)) == types
    assert parameter_types(Driver) == {"state": Driver.Inner}
    assert parameter_types(Driver.__init__) == {"state": Driver.Inner}
    assert parameter_types(max) == {}


def test_a_recursive_alias_in_a_parameter():
    convert = converter(parameter_types(Driver.grow)["tree"])
    assert convert(read_value("<<<<<<<<>>>>>>>>")) == [[[[]]]]
