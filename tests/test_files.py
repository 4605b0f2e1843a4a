"""Text is read the same however it was saved, and however short it is."""

import pytest

from support import run, write
from tlaconform.files import decode

LATIN = ["", "é", "§", "a\n\\* café ±1\n", '<?xml encoding="koi8-r"?> é', "a\n" * 9000 + "ü"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_utf8_and_latin1(encoding, end):
    assert [decode(text.replace("\n", end).encode(encoding)) for text in LATIN] == LATIN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    assert decode("\ufeffa ≜ b ∧ 😀\r\n".encode(encoding)) == "a ≜ b ∧ 😀\n"


def test_an_empty_file_is_read_without_a_warning(tmp_path):
    done = run(write(tmp_path, {"Empty.cfg": ""}), "parse", "Empty.cfg")
    assert (done.stdout, done.stderr) == ("Empty.cfg: an empty config\n", "")


def test_a_utf8_file_with_a_line_in_latin1():
    assert (
        decode('x = "é雪"\n'.encode() + "\\* café\n".encode("latin-1")) == 'x = "é雪"\n\\* café\n'
    )
