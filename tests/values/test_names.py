import pytest

from tlaconform.values.names import python_name, snake_case


@pytest.mark.parametrize(
    ("name", "snake"),
    [
        ("RMPrepare", "rm_prepare"),
        ("C!Send", "c_send"),
        ("Phase1a", "phase1a"),
        ("Phase2Start", "phase2_start"),
        ("Lock_Acquire", "lock_acquire"),
        ("SendACK", "send_ack"),
        ("next_1", "next_1"),
    ],
)
def test_snake_case(name, snake):
    assert snake_case(name) == python_name(name) == snake


@pytest.mark.parametrize(
    ("name", "python"),
    [
        ("Pass", "pass_"),
        ("Close", "close_"),
        ("1a", "_1a"),
        ("\\oplus", "oplus"),
        ("++", "plus_plus"),
        ("!!", "bang_bang"),
        ("C!++", "c_plus_plus"),
        ("⊕", "circled_plus"),
    ],
)
def test_python_name(name, python):
    assert python_name(name, reserved={"close"}) == python
