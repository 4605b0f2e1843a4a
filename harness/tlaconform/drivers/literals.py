"""The numbers and strings that a function can reach, from which cases are generated too.

A cap or a special case that only the code has shows in no comparison of the spec. So the search
for cases is told of the constants in the function, in what it calls, and in the data that they use.
"""

from __future__ import annotations

import ast
import dis
import gc
import importlib.util
import inspect
import linecache
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import islice
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from tlaconform.drivers.sources import is_installed
from tlaconform.values.to_python import parameter_types

_MOST_OBJECTS, _MOST_OF_A_KIND = 20_000, 400
_MOST_TARGETS, _MOST_OPERATIONS, _LONGEST_CHAIN = 24, 24, 4
_TLC_STRING = re.compile(r"[ -_a-~]{0,200}")
"""Printable ASCII, but for the backtick, which TLC's parser takes for an opening quote."""
_CONTAINER_PACKAGES = ("builtins", "collections", "functools", "types", "typing", "annotated_types")
"""An object of these is searched. One of another library, such as a logger, leads everywhere."""

_Arithmetic = ast.BinOp | ast.AugAssign
_Operation = tuple[type[ast.operator], Fraction]
"""Arithmetic with a constant, such as `// 10`."""


class Literals(NamedTuple):
    """In each field, what is nearest to the function comes first."""

    numbers: tuple[int, ...] = ()
    preimages: tuple[int, ...] = ()
    """The numbers that the code's arithmetic turns into one of those, as `// 10` does with 250."""
    strings: tuple[str, ...] = ()


class UsersCode:
    """The modules that are not installed libraries, and the `package` that is being checked."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._trees: dict[str, list[_Arithmetic]] = {}

    def has(self, module: object) -> bool:
        """Whether the module of this name is the user's."""
        top = str(module).partition(".")[0]
        is_library = top == "tlaconform" or is_standard(module) or is_installed(_file_of(module))
        return top == self._package or not is_library

    def spells(self, text: str) -> bool:
        """Whether a string stands in the source. One from elsewhere may be a secret."""
        return text in self._source

    def arithmetic_in(self, code: CodeType) -> list[_Arithmetic]:
        """The arithmetic in the lines of a function, in the order in which its parts end."""
        if (file := code.co_filename) not in self._trees:
            self._trees[file] = []
            with suppress(SyntaxError, ValueError):
                nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
                self._trees[file] = sorted(
                    (node for node in nodes if isinstance(node, _Arithmetic)),
                    key=lambda node: (node.end_lineno, node.end_col_offset, -node.col_offset),
                )
        lines = {line for _, _, line in code.co_lines()}
        return [node for node in self._trees[file] if node.lineno in lines]

    @cached_property
    def _source(self) -> str:
        files = (_file_of(name) for name in [*sys.modules] if self.has(name))
        return "".join(line for file in files for line in linecache.getlines(file))


def is_standard(module: object) -> bool:
    """Whether the module of this name is one of Python's own."""
    has_such_name = str(module).partition(".")[0] in sys.stdlib_module_names
    file = _file_of(module)
    return has_such_name and (not file or file.startswith((sys.base_prefix, sys.base_exec_prefix)))


def _file_of(module: object) -> str:
    return str(getattr(sys.modules.get(str(module)), "__dict__", {}).get("__file__") or "")


def literals_of(roots: Iterable[object], users: UsersCode, owner: object = None) -> Literals:
    """The constants that these functions can reach. `owner` is the class or object of methods."""
    classes = inspect.getmro(owner if isinstance(owner, type) else type(owner))
    members: list[Mapping[str, object]] = [vars(c) for c in classes if users.has(c.__module__)]
    constructors = [space["__init__"] for space in members if "__init__" in space]
    members += [vars(owner)] if members and hasattr(owner, "__dict__") else []
    return _Collector(users, members).collect([*roots, *constructors])


class _Collector:
    """Goes breadth first from object to object, and calls none of them."""

    def __init__(self, users: UsersCode, members: Sequence[Mapping[str, object]]) -> None:
        self._users, self._members = users, members
        self._numbers: dict[Fraction, int] = {}
        """Each with its distance from the function, as are the strings."""
        self._strings: dict[str, int] = {}
        self._named: dict[str, Fraction] = {}
        """The numbers that a global, an attribute or a default holds, by its name."""
        self._functions: list[CodeType] = []

    def collect(self, level: list[object]) -> Literals:
        seen: dict[int, object] = {}
        distance = 0
        while level and len(seen) < _MOST_OBJECTS:
            new = {id(thing): thing for thing in level[:_MOST_OBJECTS] if id(thing) not in seen}
            seen |= new
            distance += 1
            level = [inner for thing in new.values() for inner in self._inside(thing, distance)]
        exact = sorted(self._numbers, key=lambda n: (self._numbers[n], abs(n), n))
        numbers = [round(1 / n) if 0 < abs(n) < 1 else math.floor(n) for n in exact]
        strings = sorted(self._strings, key=lambda text: (self._strings[text], " " in text, text))
        return Literals(
            _first(filter(_fits_tlc, numbers)),
            _first(filter(_fits_tlc, self._preimages(exact[:_MOST_TARGETS]))),
            _first(filter(self._users.spells, strings)),
        )

    def _inside(self, thing: Any, distance: int) -> Iterable[object]:
        """Note a constant, and give the objects that a thing leads to."""
        cls = type(thing)
        if (number := _number_in(thing)) is not None:
            self._numbers.setdefault(number, distance)
        elif issubclass(cls, str):
            text = str.__str__(thing)
            if _TLC_STRING.fullmatch(text):
                self._strings.setdefault(text, distance)
                return [int(digits) for digits in re.findall(r"\d+", text)]
        elif cls is FunctionType:
            return [*self._behind(thing)]
        elif cls is re.Pattern:
            return re.findall(r"\w+", str(thing.pattern))
        elif cls is range:
            return thing.start, thing.stop, thing.step
        elif issubclass(cls, type):
            owners = [base for base in thing.__mro__ if self._users.has(base.__module__)]
            members = [member for owner in owners for member in vars(owner).items()]
            return self._values(m for m in members if callable(m[1]) or not m[0].startswith("__"))
        elif issubclass(cls, dict):
            return [*dict.keys(thing), *self._values(dict.items(thing)), cls]
        elif cls is not ModuleType and (
            cls.__module__ in _CONTAINER_PACKAGES or self._users.has(cls.__module__)
        ):
            attributes = vars(thing) if cls.__dictoffset__ else {}
            own = (item for item in attributes.items() if item[0] == "__wrapped__")
            return self._values(own) or [
                *self._values(attributes.items()),
                *(part for part in gc.get_referents(thing) if part is not attributes),
                *([thing.maxlen] if cls.__name__ == "deque" else []),
            ]
        return ()

    def _behind(self, function: FunctionType) -> Iterator[object]:
        """A library's function counts only for what it holds, as a decorator's wrapper does."""
        code, names = function.__code__, function.__globals__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                yield from self._values([(name, cell.cell_contents)])
        if not self._users.has(names.get("__name__")) or code.co_name == "__repr__":
            return
        positional = reversed(code.co_varnames[: code.co_argcount])
        yield from self._values(
            zip(positional, reversed(function.__defaults__ or ()), strict=False)
        )
        yield from self._values((function.__kwdefaults__ or {}).items())
        yield from parameter_types(function).values()
        codes = [code]
        for inner in codes:
            codes += (const for const in inner.co_consts if isinstance(const, CodeType))
            yield from (
                const
                for const in inner.co_consts
                if not isinstance(const, CodeType) and const is not function.__doc__
            )
            yield from (op.argval for op in _instructions(inner) if "SMALL_INT" in op.opname)
        self._functions += codes
        used = [*dict.fromkeys(name for inner in codes for name in inner.co_names)]
        imported = (vars(module) for inner in codes for module in self._imported(inner, names))
        spaces = [names, *self._members, *imported]
        for space in spaces:
            found = self._values((name, space[name]) for name in used if name in space)
            yield from found
            modules = (vars(module) for module in found if type(module) is ModuleType)
            spaces += [e for e in modules if not any(e is known for known in spaces)]

    def _imported(self, code: CodeType, names: dict[str, Any]) -> Iterator[ModuleType]:
        """The user's modules that a function imports when it runs."""
        ops = _instructions(code)
        for level, op in zip(ops, ops[2:], strict=False):
            if op.opname == "IMPORT_NAME":
                with suppress(Exception):  # if it matters, calling the function shows it
                    relative = "." * level.argval + op.argval
                    name = importlib.util.resolve_name(relative, names.get("__package__"))
                    top = importlib.util.find_spec(name.partition(".")[0])
                    if top and not (is_standard(name) or is_installed(top.origin or "")):
                        yield importlib.import_module(name)

    def _values(self, named: Iterable[tuple[object, object]]) -> list[object]:
        """The values of some names. Arithmetic may refer to the numbers among them."""
        values = []
        for name, value in islice(named, _MOST_OBJECTS):
            values.append(value)
            if isinstance(name, str) and (number := _number_in(value)) is not None:
                self._named.setdefault(name, number)
        return values

    def _preimages(self, targets: list[Fraction]) -> Iterator[int]:
        """Each target, taken backwards through each chain of operations that follow one another.

        That needs no analysis of where values flow, and a wrong guess only costs a case.
        """
        nodes = (node for code in self._functions for node in self._users.arithmetic_in(code))
        operations = [*islice(filter(None, map(self._operation, nodes)), _MOST_OPERATIONS)]
        for length in range(1, _LONGEST_CHAIN + 1):
            for target in targets:
                for start in range(len(operations) - length + 1):
                    number = target
                    for operation in reversed(operations[start : start + length]):
                        number = _undone(operation, number)
                    yield math.ceil(number)

    def _operation(self, node: _Arithmetic) -> _Operation | None:
        left, _, right = ast.iter_child_nodes(node)
        constant = self._constant(right)
        if constant is None and isinstance(node.op, ast.Add | ast.Mult):
            constant = self._constant(left)
        return (type(node.op), constant) if constant else None

    def _constant(self, node: ast.AST) -> Fraction | None:
        match node:
            case ast.Constant(value):
                return _number_in(value)
            case ast.Name(name) | ast.Attribute(_, name):
                return self._named.get(name)
        return None


@lru_cache(maxsize=1 << 10)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    """The functions of several operators often reach the same code."""
    return [op for op in dis.get_instructions(code) if op.opname != "EXTENDED_ARG"]


def _undone(operation: _Operation, result: Fraction) -> Fraction:
    """A number for which the operation gives this result."""
    kind, constant = operation
    if kind in (ast.LShift, ast.RShift) and 0 < constant < 32:
        kind, constant = ast.Mult if kind is ast.LShift else ast.Div, Fraction(2 ** int(constant))
    if kind is ast.Pow and constant > 1 and 0 < result < 2**64:
        return Fraction(round(float(result) ** float(1 / constant)))
    inverses: dict[object, Fraction] = {
        ast.Add: result - constant,
        ast.Sub: result + constant,
        ast.Mult: result / constant,
        ast.Div: result * constant,
        ast.FloorDiv: result * constant,
        ast.Mod: result + constant,
    }
    return inverses.get(kind, result)


def _number_in(thing: Any) -> Fraction | None:
    cls = type(thing)
    if issubclass(cls, int) and cls is not bool:
        return Fraction(int.__int__(thing))
    if cls is timedelta:
        return Fraction(thing.total_seconds())
    if cls in (float, Decimal, Fraction):
        with suppress(ValueError):  # it is not finite
            return Fraction(str(thing))
    return None


def _fits_tlc(number: int) -> bool:
    return abs(number) < 2**31


def _first(found: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(islice(dict.fromkeys(found), _MOST_OF_A_KIND))
