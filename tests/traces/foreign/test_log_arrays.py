"""A log that is saved as one JSON array."""

import json

import pytest

import tlaconform
from logs_support import MAIL_OPTIONS, read, send, write_mail
from tlaconform.errors import TlaconformError
from tlaconform.traces.foreign.json_values import JsonValues
from tlaconform.traces.foreign.log import LogReader

LINES = [send("n1", note=True), send("n2", note="]"), read("n1")]
FORMS = {
    "pretty": (lambda lines: json.dumps(lines, indent=1), [2, 9, 16]),
    "a line each": (lambda lines: "[" + ",\r\n".join(map(json.dumps, lines)) + "]\r\n", [1, 2, 3]),
    "one line": (lambda lines: f"\n{json.dumps(lines)}\n", [1, 2, 3]),
}


def entries(folder, text, convert=None):
    (folder / "log.json").write_bytes(text.encode())
    reader = LogReader(folder / "log.json", JsonValues("either", None), convert=convert)
    return [(entry.line, entry.action) for entry in reader.entries()]


def from_list(line):
    return {"action": line[0]}


@pytest.mark.parametrize("form", FORMS)
def test_each_element_is_a_line(tmp_path, form):
    saved, numbers = FORMS[form]
    actions = ["Send", "Send", "Read"]
    assert entries(tmp_path, saved(LINES)) == [*zip(numbers, actions, strict=True)]
    assert entries(tmp_path, saved(LINES), dict) == [*zip(numbers, actions, strict=True)]
    converted = entries(tmp_path, saved([[action, 1] for action in actions]), from_list)
    assert [action for _, action in converted] == actions


@pytest.mark.parametrize("form", FORMS)
def test_an_array_that_is_cut_anywhere_says_so(tmp_path, form):
    text = FORMS[form][0](LINES).rstrip()
    for end in range(text.index("[") + 1, len(text)):
        with pytest.raises(TlaconformError, match="array is cut short"):
            entries(tmp_path, text[:end])


@pytest.mark.parametrize(
    ("text", "expected"),
    [('["A", 1]', ["A"]), ('["A", 1]\n["B", 2]', ["A", "B"]), ('[{}, "A"]', ["A"]), ("[]", [])],
)
def test_lines_may_still_be_arrays_for_a_converter(tmp_path, text, expected):
    def convert(line):
        return {"action": next(item for item in line if isinstance(item, str))}

    assert [action for _, action in entries(tmp_path, text, convert)] == expected
    assert entries(tmp_path, '[{}, "A"]\n[["B"], "B"]', convert) == [(1, "A"), (2, "B")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{}, {"args": 1}]', "log.json:2: .*args must be a list.*\n.*element 2 of the array"),
        ('[\n{},\n\n{"args": 1}]', "log.json:4: .*args must be a list"),
        ('[{},\n{"a": 1, "a": 2}]', "log.json:2: cannot read element 2 .*twice"),
        ("[{},\n{} {},\n{}]", "log.json:2:4: .*not JSON at element 2"),
        ("[{},]", "log.json:1:5: .*not JSON at element 2"),
        ("[\n{}]\n[\n{}]", "log.json:3: the log goes on after its array"),
        ("[INFO] started", "log.json:1: .*\n.*one object a line"),
        ("[{}]\n[{}]", "log.json:1: .*a line must be an object, not a list"),
    ],
)
def test_an_error_names_its_place(tmp_path, text, message):
    with pytest.raises(TlaconformError, match=message):
        entries(tmp_path, text)


def test_a_wrong_element_is_found(tmp_path):
    def result(lines):
        (tmp_path / "log.json").write_text(json.dumps(lines, indent=1))
        spec = write_mail(tmp_path) / "Mail.tla"
        return tlaconform.validate(tmp_path / "log.json", spec, **MAIL_OPTIONS)

    assert result([send("n1"), read("n1")])["verdict"] == "agree"
    wrong = result([send("n1"), read("n2")])
    assert (wrong["verdict"], wrong["unexplained"]["line"]) == ("disagree", 8)
