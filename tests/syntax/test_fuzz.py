"""Damaged files end in a result or a located error. `FUZZ_ROUNDS=200000` looks for longer."""

import os
import random

import pytest

from syntax_strategies import in_module
from tlaconform.errors import ParseError
from tlaconform.files import decode
from tlaconform.syntax.ascii import to_ascii
from tlaconform.syntax.config import parse_config
from tlaconform.syntax.normal import fingerprint
from tlaconform.syntax.outline import outline
from tlaconform.syntax.page import module_from_page
from tlaconform.syntax.parser import parse_module, parse_modules
from tlaconform.syntax.printer import print_module
from tlaconform.syntax.source import Source
from tlaconform.syntax.tokens import FIXED

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1500"))
MODULE = r"""---- MODULE M ----
EXTENDS Naturals
CONSTANTS N, F(_), _+_ (* a (* b *) *)
RECURSIVE G(_)
G(a) == LET f[i \in N] == f[i - 1] IN CASE a -> {b \in N : b} [] OTHER -> F(LAMBDA c : "s\n")
I(a) == INSTANCE J WITH b <- a, + <- -
A ≜ ∧ ∃ <<a, b>> ∈ N : l(a) :: [x EXCEPT ![a].b = @ + \hF]
    ∧ ∨ WF_x(I(1)!B) \* note
      ∨ [][x' = [a |-> 1.5]]_<<x>>
---- MODULE K ----
====
THEOREM ASSUME NEW a \in N PROVE A!1
<1>1. PICK b : b
  <2> QED BY <1>1 DEF G
<1> QED OBVIOUS
====
"""
CONFIG = 'CONSTANTS N = {a, {1, "s"}} F <- [M] G I!H(1) = b\nINIT I \\* c\nINVARIANTS A B'
PAGE = "M\n\n" + "".join(
    f"{name} · {kind}\n\nAbout it.\n\n{text}\n\nLink\n\n"
    for name, kind, text in [
        ("A", "operator", "A(x) ==\n  LET b == x\n  IN /\\ b + f[C]\n     /\\ A(++(1, 2))"),
        ("b", "operator", "b == x"),
        ("f", "function", "f[i \\in Nat] == f[i]"),
        ("++", "operator", "p ++ q == p"),
        ("C", "constant", ""),
    ]
)
PIECES = [
    *(each.encode() for each in [*FIXED, "<1>", "<+>", "(*", "*)", "----", "====", " · "]),
    *(bytes([byte]) for byte in b'\x00\xff\xa0\t\r\n\n\n   "\\1a' * 8),
]


def read_module(source):
    for module in parse_modules(source):
        outline(module, source)
        fingerprint(module)
        assert parse_module(Source("printed", print_module(module))) == module
    to_ascii(source)


def read_page(source):
    parse_module(module_from_page(source))


def damaged(text, chance):
    data = text.encode()
    for _ in range(chance.choice([1, 1, 2, 4])):
        at, other = chance.randint(0, len(data)), chance.randint(0, len(data))
        piece = chance.choice([b"", chance.choice(PIECES), data[other:][: chance.randint(1, 30)]])
        data = data[:at] + piece + data[at + chance.choice([0, 0, 1, 2, 5, 20, 999]) :]
    return decode(data)


@pytest.mark.parametrize(
    ("read", "text"),
    [(read_module, MODULE), (parse_config, CONFIG), (read_page, PAGE)],
    ids=["module", "config", "page"],
)
def test_a_damaged_file_is_read_or_refused_with_its_place(read, text):
    read(Source("file", text))
    chance, refused = random.Random(0), 0
    for _ in range(ROUNDS):
        source = Source("file", damaged(text, chance))
        try:
            read(source)
        except ParseError as error:
            assert error.location.file == "file", source.text
            assert error.location.line <= len(source.line_starts), source.text
            refused += 1
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (in_module("x == " + "_" * 200_000), "expected an expression"),
        (in_module("x == " + "(*" * 200_000), "never closed"),
        (Source("M.tla", in_module("").text * 1001), "limit of 1,000 modules"),
    ],
)
def test_repetition_does_not_stall_the_parser(source, words):
    with pytest.raises(ParseError, match=words):
        parse_modules(source)


def test_a_page_with_too_many_entries_is_refused():
    with pytest.raises(ParseError, match="limit of 1,000 entries"):
        module_from_page(Source("file", PAGE * 201))
