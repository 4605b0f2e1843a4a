"""A saved copy stands for an object only if the strict reader reads both alike."""

import enum
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field

import pytest

from tlaconform.values import copies as copies_module
from tlaconform.values.copies import READS_BEFORE_COPY, Copies
from tlaconform.values.frozen import FrozenMap
from tlaconform.values.matching import Matcher, NoMeaning
from tlaconform.values.model import ModelValue
from tlaconform.values.place import Place

Pair, OtherPair, Single = namedtuple("P", "a b"), namedtuple("O", "b a"), namedtuple("S", "a")
Level = enum.IntEnum("Level", {"ZERO": 0, "ONE": 1})
Word = enum.Enum("Word", {"A": "a", "YES": True})


@dataclass(unsafe_hash=True)
class HalfCompared:
    a: object
    b: object = field(compare=False)


@dataclass(eq=False)
class Distinct:
    a: object
    b: object


class Liar:
    def __eq__(self, other):
        return True

    def __hash__(self):
        return 1


class LyingInt(Liar, int):
    pass


class LyingPair(Liar, Pair):
    pass


def pairs(parts):
    return zip(parts, parts[::-1], strict=True)


def two(parts):
    return [*parts, 0, 0][:2]


LEAVES = [
    [0, False, 0.0, Level.ZERO, None],
    [1, True, 1.0, Level.ONE, Word.YES, Liar(), LyingInt(2)],
    ["a", Word.A, ModelValue("a"), "b"],
]
CONTAINERS = [
    [list, tuple, deque, set, frozenset, lambda parts: dict.fromkeys(parts).keys()],
    [
        *(lambda parts, cls=cls: cls(dict(pairs(parts))) for cls in (dict, FrozenMap, OrderedDict)),
        lambda parts: defaultdict(int, pairs(parts)),
        lambda parts: Counter(dict(pairs(parts))),
        lambda parts: Counter({**dict(pairs(parts)), "unused": 0}),
        lambda parts: {Distinct(*two(parts)): 1, Distinct(*two(parts)): 1},
        lambda parts: {Distinct(*two(parts)): 1},
    ],
    [
        *(
            lambda parts, cls=cls: cls(*two(parts))
            for cls in (Pair, OtherPair, LyingPair, HalfCompared, Distinct)
        ),
        lambda parts: tuple(two(parts)),
        lambda parts: Single(two(parts)[0]),
    ],
]
"""Each group has makers of objects that `==` may take for each other."""


def random_recipe(chance, depth):
    """Some of a group of leaves; or some of a group of containers, and recipes for their parts."""
    is_leaf = not depth or chance.random() < 0.2
    choices = chance.sample(chance.choice(LEAVES if is_leaf else CONTAINERS), chance.randint(1, 2))
    count = chance.randint(0, 2)
    return choices, None if is_leaf else [random_recipe(chance, depth - 1) for _ in range(count)]


def made(chance, recipe):
    choices, parts = recipe
    choice = chance.choice(choices)
    return choice if parts is None else choice([made(chance, part) for part in parts])


def strictly(obj):
    try:
        return Matcher(none=ModelValue("Nothing")).read_at(obj, Place(()))
    except NoMeaning:
        return None


class Variable:
    """One variable, whose states are the numbers of its values."""

    def __init__(self):
        self.values, self.reads = {}, 0
        self.copies = Copies({"x": True}, 1, None, lambda state: (state,), lambda number: 1)

    def is_known_as(self, obj, value):
        return self.copies.recognise({"x": obj}, self.values[value])

    def learn(self, obj, value):
        def read(at):
            self.reads += 1
            return strictly(obj) == value

        state = self.values.setdefault(value, len(self.values))
        return all(self.copies.learn({"x": obj}, state, read) for _ in range(READS_BEFORE_COPY))


def test_no_object_passes_for_a_value_that_the_strict_reader_denies_it():
    chance, recognised, told_apart = random.Random(0), 0, 0
    for _ in range(600):
        recipe, variable = random_recipe(chance, chance.randint(1, 3)), Variable()
        try:
            objects = [made(chance, recipe) for _ in range(8)]
        except TypeError:  # a list in a set
            continue
        for obj in objects * 2:
            own = strictly(obj)
            for value in [*variable.values]:
                is_known = variable.is_known_as(obj, value)
                assert variable.learn(obj, value) == (value == own), obj
                assert not is_known or value == own, obj
                recognised += is_known
                told_apart += value != own and any(
                    obj == other and strictly(other) == value for other in objects
                )
            if own is not None:
                assert variable.learn(obj, own)
    assert recognised > 2000 and told_apart > 400


@pytest.mark.parametrize(
    "make",
    [
        lambda: {"a": [1, True], "b": {Pair(1, "x"), OtherPair(1, "y")}},
        lambda: [Distinct({Word.A: Level.ONE}, deque([None]))],
        lambda: {FrozenMap(done=False, tries=0), FrozenMap(done=True, tries=1)},
    ],
)
def test_a_new_object_like_a_saved_one_is_not_read(make):
    variable = Variable()
    assert variable.learn(make(), strictly(make())) and variable.reads == READS_BEFORE_COPY
    assert variable.is_known_as(make(), strictly(make()))


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: {"k": x}, lambda x: Distinct(x, 0)])
def test_a_copy_does_not_change_with_its_object(wrap):
    variable, obj = Variable(), wrap(inner := [[1]])
    value = strictly(obj)
    variable.learn(obj, value)
    inner[0].append(2)
    assert not variable.is_known_as(obj, value)


def test_an_object_that_changes_while_it_is_read_is_not_saved():
    variable, obj = Variable(), [1]
    variable.values[(2,)] = 0
    for _ in range(READS_BEFORE_COPY):
        variable.copies.learn({"x": obj}, 0, lambda at: False)

    def read(at):
        obj[0] = 2
        return True

    assert variable.copies.learn({"x": obj}, 0, read)
    assert not variable.is_known_as([1], (2,))


def test_what_no_shape_describes_is_read_each_time():
    deep = 0
    for _ in range(30):
        deep = [deep]
    for obj in deep, range(3), {Distinct([1], 2)}:
        variable = Variable()
        assert variable.learn(obj, strictly(obj)) and variable.learn(obj, strictly(obj))
        assert variable.reads == 2 * READS_BEFORE_COPY


def test_the_copies_are_bounded(monkeypatch):
    monkeypatch.setattr(copies_module, "_MOST_PARTS", 10)
    variable = Variable()
    for number in range(100):
        variable.learn([number], (number,))
    assert 0 < sum(variable.is_known_as([number], (number,)) for number in range(100)) <= 11
