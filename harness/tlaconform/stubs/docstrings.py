"""The docstrings that we write, and the stamp in each by which we tell our text from the user's."""

from __future__ import annotations

import ast
import hashlib
import inspect
import re
import textwrap
import unicodedata
from typing import NamedTuple

from tlaconform.syntax.columns import margin
from tlaconform.syntax.comments import comment_of
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.tree import Unit

_WIDTH = 88
"""With the deepest indentation and the quotes, that makes 100 columns."""
_STAMP = re.compile(r"\s*tlaconform:1:(\w{4}):(\w{8}):(\w{6})\s*")


class Stamp(NamedTuple):
    """Hashes of the parameters, the code and the docstring that were last generated."""

    params: str
    code: str
    text: str

    @classmethod
    def of(cls, code: str, text: str) -> Stamp:
        """The stamp of a definition. Its layout does not count, nor does a function's body."""
        node = ast.parse(code).body[0]
        params = ""
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            params = " ".join(arg.arg for arg in (*node.args.posonlyargs, *node.args.args))
            code = f"({ast.unparse(node.args)}) {node.returns and ast.unparse(node.returns)}"
        else:
            if isinstance(node, ast.ClassDef) and ast.get_docstring(node) is not None:
                del node.body[0]
            code = ast.unparse(node)
        return cls(_digest(params, 4), _digest(code, 8), _words_digest(text))

    @classmethod
    def within(cls, docstring: str) -> Stamp | None:
        found = next(filter(None, map(_STAMP.fullmatch, docstring.split("\n"))), None)
        return cls(*found.groups()) if found else None

    def __str__(self) -> str:
        return f"tlaconform:1:{':'.join(self)}"


def describe(module: LoadedModule, unit: Unit, summary: str = "") -> str:
    """A definition's comment and its TLA+ source."""
    text = source_of(module, unit)
    comment = comment_of(module.source, module.tree, unit)
    if all(line.strip() in text for line in comment.expandtabs().split("\n")):
        comment = ""  # it stands inside the definition
    words = "\n\n".join(filter(None, [summary, comment])) or f"From the module {module.name}."
    return fitted(f"{words}\n\n{text}")


def source_of(module: LoadedModule, unit: Unit) -> str:
    """A definition's TLA+ source, moved to the left edge."""
    source = module.source
    return textwrap.dedent((margin(source.text, unit.span.start) + source[unit.span]).expandtabs())


def fitted(text: str) -> str:
    """The text in lines that fit a method, with escapes for characters that cannot be printed."""
    lines = text.expandtabs().split("\n")
    return "\n".join(part for line in lines for part in _wrapped(_visible(line)))


def refreshed(docstring: str, text: str, stamp: Stamp) -> str:
    """A stamped docstring with our new text and stamp, and every line that the user wrote."""
    lines = inspect.cleandoc(docstring).split("\n")
    at, found = next((n, match) for n, match in enumerate(map(_STAMP.fullmatch, lines)) if match)
    old = Stamp(*found.groups())
    lines[at] = str(stamp)
    if old.text != stamp.text:
        # If the user wrote in the midst of our text, all of it stays.
        ours = _find(lines[:at], old.text)
        if ours:
            lines[ours] = text.split("\n")
        else:
            lines[at:at] = [*text.split("\n"), ""]
    return "\n".join(lines)


def is_all_ours(docstring: str) -> bool:
    stamp = Stamp.within(docstring)
    return stamp is not None and _words_digest(docstring.replace(str(stamp), "")) == stamp.text


def literal(docstring: str, indent: str) -> str:
    """Python source for the docstring, which holds no character that could end it."""
    is_plain = all(character == "\n" or character.isprintable() for character in docstring)
    is_raw = "\\" in docstring and '"""' not in docstring and is_plain
    if not is_raw:
        lines = docstring.replace("\\", "\\\\").replace('"""', r"\"\"\"").split("\n")
        docstring = "\n".join(map(_visible, lines))
    first, *rest = docstring.split("\n")
    body = "\n".join([first, *(line and indent + line for line in rest), indent])
    return f'{"r" * is_raw}"""{body}"""'


def _find(lines: list[str], digest: str) -> slice | None:
    """The run of lines that has this hash."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    for index, start in enumerate(filled):
        running = hashlib.sha256()
        for end in filled[index:]:
            running.update(_squeezed(lines[end]))
            if running.hexdigest().startswith(digest):
                return slice(start, end + 1)
    return None


def _squeezed(text: str) -> bytes:
    return "".join(text.split()).encode(errors="backslashreplace")


def _words_digest(text: str) -> str:
    return hashlib.sha256(_squeezed(text)).hexdigest()[:6]


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:length]


def _visible(line: str) -> str:
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in line
    )


def _wrapped(line: str) -> list[str]:
    line = line.rstrip()
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in line)
    if len(line) + wide <= _WIDTH:
        return [line]
    width = max(_WIDTH // 2, _WIDTH - wide)
    indent = " " * min(len(line) - len(line.lstrip()) + 4, width // 2)
    parts = textwrap.wrap(line, width, subsequent_indent=indent, break_on_hyphens=False)
    return [part.rstrip() for part in parts]
