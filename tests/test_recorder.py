import json
import subprocess
import sys
import threading
from collections import deque
from dataclasses import dataclass
from enum import Enum
from types import SimpleNamespace
from typing import NamedTuple

import attrs
import pydantic
import pytest

from tlaconform import recorder
from tlaconform.errors import TlaconformError
from tlaconform.recorder import Recorder
from tlaconform.traces.foreign.json_values import JsonValues
from tlaconform.traces.foreign.log import LogReader
from tlaconform.values.matching import Matcher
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
        lines = [*map(json.loads, (tmp_path / "log").read_text().splitlines())]
    times = [(line.pop("start"), line.pop("end")) for line in lines[1:]]
    assert times[0][0] == times[0][1] < times[1][0] == times[1][1]
    assert lines == [
        {"format": 2, "state": {"side_a": 0}},
        {"action": "Put", "args": [1, "a"], "choices": {"m": 2}, "state": {"size": 1}},
        {"action": "Get"},
    ]


def test_times_keep_the_order_of_steps_though_the_clock_stands_or_goes_back(tmp_path, monkeypatch):
    with Recorder(tmp_path / "a") as a, Recorder(tmp_path / "b") as b:
        for log, now in (a, 5.0), (b, 5.0), (a, 1.0):
            monkeypatch.setattr(recorder, "time", SimpleNamespace(time=lambda now=now: now))
            log.step("Put")
    (first, third), (second,) = entries_of(tmp_path / "a"), entries_of(tmp_path / "b")
    assert first.timing.end < second.timing.start < third.timing.start


class Refused(Exception):
    pass


class Busy(Refused):
    pass


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (Refused(), "refused"),
        (Busy(), "unknown"),
        (TimeoutError(), "unknown"),
        (ConnectionResetError(), "unknown"),
        (KeyboardInterrupt(), "unknown"),
        (ExceptionGroup("", [TimeoutError()]), "unknown"),
        (ExceptionGroup("two", [TimeoutError(), KeyError()]), "ExceptionGroup: two"),
        (KeyError(1), "KeyError: 1"),
        (json.JSONDecodeError("no", "", 0), "json.decoder.JSONDecodeError: no"),
    ],
)
def test_an_exception_is_a_refusal_a_crash_or_an_unknown_outcome(tmp_path, error, outcome):
    with (
        Recorder(tmp_path / "log") as log,
        pytest.raises(type(error)),
        log.call("Put", rejects=Refused, unknown=Busy),
    ):
        raise error
    (entry,) = entries_of(tmp_path / "log")
    ended = "refused" if entry.is_refused else entry.raised
    assert ("unknown" if entry.timing.never_ends else ended).startswith(outcome)


def test_a_log_that_a_second_recorder_has_replaced_cannot_be_read(tmp_path):
    with Recorder(tmp_path / "log") as first:
        first.step("Put", 1)
        Recorder(tmp_path / "log", append=True).close()
        first.step("Put", 2)
        assert len(entries_of(tmp_path / "log")) == 2
        Recorder(tmp_path / "log").close()
        first.step("Put", 3)
    with pytest.raises(TlaconformError, match=r"(?s)log:2: the log is not whole.*append=True"):
        entries_of(tmp_path / "log")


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


def test_what_has_no_meaning_is_refused_with_its_path_and_the_log_says_so(tmp_path):
    endless = []
    endless.append(endless)
    with Recorder(tmp_path / "log") as log:
        with pytest.raises(TlaconformError, match=r"hand\.a\[2\] is a float"):
            log.step("Put", state={"hand": {"a": [1, 1.5]}})
        with pytest.raises(TlaconformError, match="contains itself"):
            log.step("Put", endless)
        with pytest.raises(TlaconformError, match="must be a mapping"):
            log.init([1])
    with pytest.raises(TlaconformError, match=r"log:1: the log is not whole: Put .* is a float"):
        entries_of(tmp_path / "log")


def test_misuse_is_refused(tmp_path):
    with pytest.raises(TlaconformError, match="cannot write this log"):
        Recorder(tmp_path / "absent" / "log")
    with Recorder(tmp_path / "log") as log:
        log.step("Put")
        with pytest.raises(TlaconformError, match="must come first"):
            log.init({"x": 1})
    with pytest.raises(TlaconformError, match="closed"):
        log.step("Put")


@pytest.mark.parametrize("append", [False, True])
def test_a_file_that_is_no_log_is_left_alone(tmp_path, append):
    (tmp_path / "driver.py").write_text("x = 1\n")
    with pytest.raises(TlaconformError, match="holds Python code"):
        Recorder(tmp_path / "driver.py", append=append)
    assert (tmp_path / "driver.py").read_text() == "x = 1\n"


def test_it_imports_no_other_library():
    code = "import sys, tlaconform.recorder; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"lark", "jinja2", "click", "pytest", "tlaconform.explore"} & set(names)
