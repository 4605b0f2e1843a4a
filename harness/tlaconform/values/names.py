"""The Python names of TLA+ actions, operators and fields."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Container

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_INSTANCE_MARK = re.compile(r"(?<=\w)!")
_WORD_OR_SYMBOL = re.compile(r"\\?(\w+)|(\S)")
_SYMBOLS = {
    "!": "bang", "#": "hash", "$": "dollar", "%": "percent", "&": "amp", "'": "prime",
    "(": "lparen", ")": "rparen", "*": "star", "+": "plus", "-": "minus", ".": "dot",
    "/": "slash", ":": "colon", "<": "lt", "=": "eq", ">": "gt", "?": "question", "@": "at",
    "\\": "backslash", "^": "caret", "|": "bar", "~": "tilde",
}  # fmt: skip


def snake_case(name: str) -> str:
    """`RMPrepare` as `rm_prepare`, `C!Send` as `c_send`, `Phase1a` as `phase1a`."""
    return _WORD_START.sub("_", _INSTANCE_MARK.sub("_", name)).lower()


def python_name(name: str, reserved: Container[str] = ()) -> str:
    r"""The snake_case of `name`, made a valid identifier that is not in `reserved`.

    `Pass` is `pass_`, `2PC` is `_2_pc`, `\oplus` is `oplus` and `++` is `plus_plus`.
    """
    spelled = ""
    for word, symbol in _WORD_OR_SYMBOL.findall(snake_case(name)):
        if spelled and not spelled.endswith("_"):
            spelled += "_"
        spelled += word or _spell(symbol)
    if not spelled.isidentifier():
        spelled = "_" + spelled
    return spelled + "_" if keyword.iskeyword(spelled) or spelled in reserved else spelled


def _spell(symbol: str) -> str:
    return _SYMBOLS.get(symbol) or re.sub(r"\W", "_", unicodedata.name(symbol, "symbol").lower())
