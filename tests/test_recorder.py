import json
import subprocess
import sys
import threading
from collections import deque
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import attrs
import pydantic
import pytest

from tlaconform.errors import TlaconformError
from tlaconform.recorder import Recorder
from tlaconform.traces.foreign.json_values import JsonValues
from tlaconform.traces.foreign.log import LogReader
from tlaconform.traces.foreign.matching import Matcher
from tlaconform.values.read import read_value


class Suit(Enum):
    HEARTS = "hearts"


@dataclass(frozen=True)
class Card:
    suit: Suit
    face_up: bool


@attrs.define
class Seat:
    side_a: int


class Score(pydantic.BaseModel):
    points: int


class Point(NamedTuple):
    x: int
    y: int


def entries_of(path):
    return [*LogReader(path, JsonValues("either", "Nobody")).entries()]


def logged(path, obj):
    with Recorder(path) as log:
        log.init({"v": obj})
    return entries_of(path)[0].state["v"]


@pytest.mark.parametrize(
    ("obj", "meant", "not_meant"),
    [
        (True, "TRUE", "1"),
        (1, "1", "TRUE"),
        ("r1", "r1", "r2"),
        (None, "Nobody", "0"),
        (read_value("r1"), "r1", '"r1"'),
        (read_value("Nat"), "Nat", '"Nat"'),
        ([1, 2], "<<1, 2>>", "{1, 2}"),
        (deque([1, 2]), "<<1, 2>>", "<<2, 1>>"),
        ({2, 1}, "{1, 2}", "<<1, 2>>"),
        (range(1, 3), "1..2", "<<1, 2>>"),
        ({1: 0}.keys(), "{1}", "<<1>>"),
        ({}, "<<>>", "{}"),
        ({1: "a", 2: "b"}, '<<"a", "b">>', '<<"b", "a">>'),
        ({"1": "a"}, '("1" :> "a")', '<<"a">>'),
        ({"#set": 1}, '("#set" :> 1)', "{1}"),
        ({(1, 2): {3}}, "(<<1, 2>> :> {3})", "(<<2, 1>> :> {3})"),
        ({"face_up": 1}, "[face_up |-> 1]", "[faceUp |-> 1]"),
        (Card(Suit.HEARTS, True), '[suit |-> "hearts", faceUp |-> TRUE]', '[suit |-> "hearts"]'),
        (Seat(1), "[SideA |-> 1]", "[SideB |-> 1]"),
        (Score(points=2), "[points |-> 2]", "<<2>>"),
        (Point(1, 2), "[x |-> 1, y |-> 2]", "[x |-> 2, y |-> 1]"),
        (Point(1, 2), "<<1, 2>>", "<<2, 1>>"),
    ],
)
def test_a_value_means_what_it_does_in_a_driver(tmp_path, obj, meant, not_meant):
    loose = logged(tmp_path / "log", obj)
    assert Matcher().fits(loose, read_value(meant))
    assert not Matcher().fits(loose, read_value(not_meant))


def test_each_line_is_on_disk_at_once_and_the_first_gives_the_format(tmp_path):
    with Recorder(tmp_path / "log") as log:
        log.init(Seat(0))
        log.step("Put", 1, "a", choices={"m": 2}, state={"size": 1})
        log.step("Get")
        assert [*map(json.loads, (tmp_path / "log").read_text().splitlines())] == [
            {"format": 1, "state": {"side_a": 0}},
            {"action": "Put", "args": [1, "a"], "choices": {"m": 2}, "state": {"size": 1}},
            {"action": "Get"},
        ]


def test_threads_write_whole_lines(tmp_path):
    def work(name):
        for number in range(200):
            log.step(name, number, state={"text": "x" * 9000})

    with Recorder(tmp_path / "log") as log:
        threads = [threading.Thread(target=work, args=[name]) for name in "ABCD"]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    entries = entries_of(tmp_path / "log")
    for name in "ABCD":
        assert [each.args for each in entries if each.action == name] == [(n,) for n in range(200)]


def test_what_has_no_meaning_is_refused_with_its_path_and_nothing_is_written(tmp_path):
    endless = []
    endless.append(endless)
    with Recorder(tmp_path / "log") as log:
        with pytest.raises(TlaconformError, match=r"hand\.a\[2\] is a float"):
            log.step("Put", state={"hand": {"a": [1, 1.5]}})
        with pytest.raises(TlaconformError, match="contains itself"):
            log.step("Put", endless)
        with pytest.raises(TlaconformError, match="must be a mapping"):
            log.init([1])
    assert (tmp_path / "log").read_text() == ""


def test_misuse_is_refused(tmp_path):
    with pytest.raises(TlaconformError, match="cannot write this log"):
        Recorder(tmp_path / "absent" / "log")
    with Recorder(tmp_path / "log") as log:
        log.step("Put")
        with pytest.raises(TlaconformError, match="must come first"):
            log.init({"x": 1})
    with pytest.raises(TlaconformError, match="closed"):
        log.step("Put")


def test_it_imports_no_other_library():
    code = "import sys, tlaconform.recorder; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"lark", "jinja2", "click", "pytest", "tlaconform.explore"} & set(names)
