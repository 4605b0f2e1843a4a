"""Damaged traces and logs end in a result or in our own error, and in nothing else."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

from support import ROOT
from tlaconform.errors import TlaconformError
from tlaconform.traces.foreign.itf import write_itf
from tlaconform.traces.foreign.json_values import JsonValues
from tlaconform.traces.foreign.log import LogReader
from tlaconform.traces.format import dump_trace
from tlaconform.validation.recorded import load_recorded
from tlaconform.values.matching import Matcher
from tlaconform.values.read import read_value

SAMPLES = ROOT / "tests" / "data" / "tool-output"
ROUNDS = int(os.environ.get("TLACONFORM_FUZZ_ROUNDS", 60))
TRACES = [
    file.relative_to(SAMPLES).as_posix()
    for file in sorted(SAMPLES.rglob("*.*"))
    if file.suffix in (".out", ".json", ".dot", ".txt") and file.name != "Jugs.dot"
] + ["tlc-2026-04/simulated_0_0"]
PIECES = ["\n", "\n\n", '"', "\\", "<<", "]", "{", "}", "0", "-1", "9" * 5000, "\0", "é", "²", "٣"]
PIECES += ["State 1:", "\nBack to state 1\n", "/\\ x = ", " -> ", "(", "\ud800"]
JSON_PIECES = [None, True, 0, -1, 10**30, 1.5, "", "x", "\ud800", [], [[]], [1, 2], {}, {"a": 1}]
JSON_PIECES += [{"#set": 1}, {"#map": [[1]]}, {"#bigint": "x"}, {"#unserializable": "<"}]
LOG = [
    {"format": 1, "state": {"x": {"#map": [[1, {"#set": [{"#tup": ["a", True]}]}]]}}},
    {"action": "A", "args": [{"#object": {"a_b": 1}}], "choices": {"m": {"#model": "r1"}}},
    {"action": "B", "args": {"k": {"1": [], "<<1, 2>>": {"#namedtuple": {"p": {"#bigint": "1"}}}}}},
]
LIKES = [*map(read_value, ['<<{<<"a", TRUE>>}>>', "[aB |-> 1]", "{{}, {r1}}", "1", "(0 :> <<>>)"])]


def damaged_text(text, chance):
    tokens = re.findall(r"\w+|\W", text)
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(tokens) + 1), chance.randrange(len(tokens) + 1)
        new = chance.choice([[], [chance.choice(PIECES)], tokens[other : other + 30]])
        tokens[at : at + chance.choice([0, 1, 1, 40])] = new
    return "".join(tokens)


def damaged_data(data, chance):
    if not (isinstance(data, list | dict) and data) or chance.random() < 0.15:
        return chance.choice(JSON_PIECES)
    copy = data.copy()
    key = chance.choice([*copy] if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.15:
        del copy[key]
    else:
        copy[key] = damaged_data(copy[key], chance)
    return copy


def fuzz_trace(folder, text):
    chance, file, refused = random.Random(0), folder / "trace", 0
    for number in range(ROUNDS):
        if text.startswith("{") and number % 3:
            file.write_text(json.dumps(damaged_data(json.loads(text), chance)))
        else:
            file.write_bytes(damaged_text(text, chance).encode(errors="surrogatepass"))
        try:
            dump_trace(load_recorded(file, None))
        except TlaconformError as error:
            assert error.location.file == str(file)
            refused += 1
    return refused


@pytest.mark.parametrize("name", TRACES)
def test_damaged_traces(tmp_path, name):
    assert fuzz_trace(tmp_path, (SAMPLES / name).read_text())


def test_damaged_traces_of_our_own(tmp_path):
    graph = load_recorded(SAMPLES / "quint-commit.itf.json", None)
    assert fuzz_trace(tmp_path, dump_trace(graph))
    assert fuzz_trace(tmp_path, write_itf(tmp_path / "a.itf.json", graph)[0].read_text())


def test_damaged_logs(tmp_path):
    chance, file, read = random.Random(0), tmp_path / "log", 0
    for number in range(ROUNDS * 10):
        lines = [damaged_data(each, chance) if chance.random() < 0.3 else each for each in LOG]
        text = "\n".join(map(json.dumps, lines))
        text = text if number % 3 else damaged_text(text, chance)
        file.write_bytes(text.encode(errors="surrogatepass"))
        with suppress(TlaconformError):
            matcher = Matcher()
            for entry in LogReader(file, JsonValues("either")).entries():
                args = entry.args.values() if isinstance(entry.args, dict) else entry.args or ()
                for loose in [*args, *entry.state.values()]:
                    for like in LIKES:
                        assert matcher.fits(loose, like) == (matcher.read(loose, like) == like)
            read += 1
    assert 0 < read < ROUNDS * 10


@pytest.mark.parametrize(
    "text",
    [
        "State 1: <Initial predicate>\n" + " " * 300_000 + "x",
        "State 1: <Initial predicate>\nx = 1\n\nState 2: <" + "A(" * 100_000 + "\nx = " + "{" * 999,
        "digraph {\n" + '1 [label="\n' * 50_000 + "}",
        "digraph {\n1 [" + "a" * 300_000 + "]\n" + "}\n" * 100_000,
        "\\* by the initial " * 50_000,
        "\n" * 300_000 + "x",
        '{"vars": ["x"], "states": [{"x": {"%s!": "%s!"}}, {}]}' % (("a" * 300_000,) * 2),
    ],
    ids=range(7),
)
def test_long_runs_of_one_thing_are_refused_without_hanging(tmp_path, text):
    (tmp_path / "trace").write_text(text)
    with pytest.raises(TlaconformError):
        load_recorded(tmp_path / "trace", None)
