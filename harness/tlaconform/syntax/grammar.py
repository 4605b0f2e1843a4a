"""The lark parser for `tla.lark`. Making its tables takes a second, so they are kept on disk."""

from __future__ import annotations

import contextlib
import hashlib
import io
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import lark
from lark.lexer import Lexer

from tlaconform.errors import TlaconformError
from tlaconform.files import MEGABYTE, read_bytes, write_atomically
from tlaconform.folders import cache_folder
from tlaconform.syntax.build_proofs import ProofBuilder
from tlaconform.syntax.build_units import UnitBuilder

GRAMMAR = Path(__file__).with_name("tla.lark")
_FORMAT = 1
_DIGEST_BYTES = 32


class Builder(UnitBuilder, ProofBuilder):
    """A method for each rule of the grammar. Lark calls it as soon as the rule is complete."""


class _NoLexer(Lexer):
    """Tokens are fed by hand, since the parser's state decides what a bullet is."""

    def __init__(self, *_: object) -> None:
        pass

    def lex(self, *_: Any) -> Iterator[lark.Token]:
        return iter(())


def compile_grammar() -> lark.Lark:
    return lark.Lark(
        GRAMMAR.read_text(encoding="utf-8"),
        parser="lalr",
        lexer=_NoLexer,
        start=["module", "expr"],
        transformer=Builder(),
        keep_all_tokens=True,
    )


@cache
def lalr_parser() -> lark.Lark:
    """The parser, from the cache if that is whole. A cache that fails only costs time."""
    recipe = f"{_FORMAT} {lark.__version__} {sys.version_info[:2]}".encode() + GRAMMAR.read_bytes()
    path = cache_folder() / "grammar" / hashlib.sha256(recipe).hexdigest()[:32]
    with contextlib.suppress(TlaconformError):
        stored = read_bytes(path, limit=16 * MEGABYTE)
        digest, tables = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if digest == hashlib.sha256(tables).digest():
            return lark.Lark.load(io.BytesIO(tables))
    parser = compile_grammar()
    stream = io.BytesIO()
    parser.save(stream)
    with contextlib.suppress(TlaconformError, OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, hashlib.sha256(stream.getvalue()).digest() + stream.getvalue())
    return parser
