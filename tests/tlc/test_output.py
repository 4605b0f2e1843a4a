from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from tlaconform.tlc.messages import read_failure
from tlaconform.tlc.output import Output


def message(code, severity, text):
    return f"@!@!@STARTMSG {code}:{severity} @!@!@\n{text}\n@!@!@ENDMSG {code} @!@!@\n"


FINISHED = message(2186, 0, "Finished in 1ms")
TRANSCRIPT = (
    '<<1, "é">>\n"a print of the spec <<"\n<<2>>\n'
    + message(2144, 3, "a warning that shows\n<<a value>>")
    + "<<3>>\n"
    + message(1000, 1, "outer: " + message(2178, 0, "Overflow").rstrip())
    + "<<1>>\n<<2>>\n"
    + FINISHED
)


@given(st.lists(st.integers(0, len(TRANSCRIPT) + 20)), st.sampled_from(["\n", "\r\n"]))
def test_neither_chunks_nor_line_ends_change_what_is_read(cuts, newline):
    data = TRANSCRIPT.replace("\n", newline).encode()
    ends = [0, *sorted(cuts), len(data)]
    output = Output("<<")
    lines = [line for a, b in pairwise(ends) for line in output.feed(data[a:b])]
    assert lines == ['<<1, "é">>', "<<2>>", "<<3>>"]
    assert [m.codes for m in output.messages] == [(2144,), (1000, 2178), (2186,)]


def read(text, exit_code):
    output = Output("<<")
    lines = output.feed(text.encode())
    output.close()
    return lines, read_failure(output, exit_code)


def test_success_needs_both_the_last_message_and_exit_code_zero():
    assert read(FINISHED, 0) == ([], None)
    assert read(FINISHED, 1)[1].kind == "crash"
    lines, failure = read("<<1>>\n<<2", 0)
    assert (lines, failure.kind) == (["<<1>>"], "crash")


def test_an_error_is_a_failure_whatever_the_exit_code():
    _, failure = read(message(2110, 1, "Invariant Safe is violated.") + FINISHED, 0)
    assert (failure.kind, failure.name) == ("invariant", "Safe")


def test_a_spec_that_speaks_of_a_full_disk_has_not_filled_one():
    error = message(1000, 1, 'Attempted to compare "No space left on device" with 1')
    assert read('"java.lang.OutOfMemoryError"\n' + error, 75)[1].kind == "evaluation"


def test_endless_prints_and_warnings_take_bounded_memory():
    output = Output("<<")
    for n in range(3000):
        output.feed((f"print {n}\n" + message(2144, 3, f"warning {n}")).encode())
    assert len(output.other_lines) == len(output.messages) == 400
