"""What TLC's messages mean. The exit code alone does not tell, and differs between versions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from tlaconform.tlc.java import OPTIONS_VARIABLE
from tlaconform.tlc.output import Message, Output

FailureKind = Literal[
    "parse",
    "config",
    "assumption",
    "invariant",
    "assert",
    "overflow",
    "evaluation",
    "memory",
    "disk",
    "timeout",
    "internal",
    "crash",
]
"""With `internal`, TLC names a fault of its own. With `crash`, it ends without a word."""

# The numbers are those of TLC's class tlc2.output.EC.
_KINDS: dict[FailureKind, set[int]] = {
    "memory": {1001, 1002, 1003},
    "disk": {2101, 2125, 2127, 2161, 2163, 2174, 2175},
    "parse": {2171, 3002},
    "config": {*range(5001, 5007), *range(2222, 2244), 2272, 2273, 2274, 2280, 2281},
    "assumption": {2104},
    "invariant": {2107, 2110},
    "assert": {2132},
    "overflow": {2178, 2265},
    "internal": {1101, 1102, 2128},
}
_STACK_OVERFLOW = 1005
_NESTED_EXPRESSIONS = 2103
_INITIAL_VIOLATION = 2107
_INVARIANT_MESSAGES = {2107, 2110, 2111}
_FINGERPRINT = 2147
_STATISTICS = 2199
_COLLECTOR_ADVICE = 2401
_MAX_POSITIONS = 50

POSITION = re.compile(
    r"[Ll]ine (\d+), col(?:umn)? (\d+) to line \d+, col(?:umn)? \d+ (?:of module|in) (\w+)"
)
_SYNTAX_POSITION = re.compile(r"at line (\d+), col(?:umn)? (\d+)")
_PARSING_FILE = re.compile(r"Parsing file (?:.*?[/\\])?(\w+)\.tla")
_PARSER_NOISE = re.compile(
    r"Parsing file |Semantic processing of |Linting of |Semantic errors:|\*\*\* ?\w|tla2sany\."
    r"|Fatal errors while parsing|In module \w+$|Could not parse module|Unknown location$"
    r"|Residual stack trace|.* starting at line \d+, column \d+\.$"
)
_BOILERPLATE = re.compile(
    r"^TLC threw an unexpected exception\.\n.*\n.*\nThe exception was a \S+\n?:? ?"
    r"|^Attempted to apply the operator overridden by the Java method\n.*\n"
    r"but it produced the following error:\n"
    r"|^TLC was unable to fingerprint\.\n(?s:.*?)\nReason:\n"
    r"|^\s+at [\w.$/<>]+\(.*\)$"
    r'|^Exception in thread "[^"]*" '
    r"|\b(?:java|tlc2|tla2sany|util)\.[\w.$]*(?:Exception|Error): ",
    re.MULTILINE,
)
_JAVA_VALUE = re.compile(r"(?:class )?tlc2\.value\.(?:impl\.)?(\w+?)Value\b")
_JAVA_MODULES = re.compile(r" \([^()]* are in unnamed module of loader [^()]*\)")
_NO_MEMORY = re.compile(r"java\.lang\.OutOfMemoryError|insufficient memory for the Java Runtime")
_NO_SPACE = re.compile(
    r"No space left on device|not enough space on the disk|Disk quota exceeded|File too large"
)


@dataclass(frozen=True, slots=True)
class Position:
    """A place in a module as TLC was given it."""

    module: str
    line: int
    column: int


@dataclass(frozen=True, slots=True)
class Failure:
    """Why TLC did not finish its search."""

    kind: FailureKind
    message: str
    name: str | None = None
    """The invariant that is violated or has no value."""
    positions: list[Position] = field(default_factory=list)
    """The most telling first."""
    states: list[str] = field(default_factory=list)
    """The behaviour that leads to the failure, each state as TLC prints it."""

    @property
    def fix(self) -> str:
        """What to do about a failure of the machine; empty where the spec is at fault."""
        return _FIXES.get(self.kind, "")


_FIXES: dict[FailureKind, str] = {
    "memory": f"use a smaller model, or give Java more memory: {OPTIONS_VARIABLE}=-Xmx8g",
    "disk": "free some space, or set TMPDIR to a folder on a larger disk",
    "timeout": "raise --timeout; or look at part of the model with --max-states or --simulate",
    "internal": "run `tlaconform doctor`",
    "crash": "run `tlaconform doctor`",
}


def read_failure(output: Output, exit_code: int) -> Failure | None:
    """Why the run failed. It succeeded only if TLC said that it finished and named no error."""
    errors = [message for message in output.messages if message.is_error]
    if not errors and output.finished and exit_code == 0:
        return None
    # The spec's own prints are not evidence: it may well model a full disk.
    complaints = [line for line in output.other_lines if not line.startswith(('"', "<<", "["))]
    kind = _kind(errors[0]) if errors else "crash"
    if kind in ("evaluation", "internal", "crash", "disk", "parse"):
        said = "\n".join([*(error.text for error in errors), *complaints])
        said = re.sub(r'"[^"\n]*"', "", said)
        if _NO_MEMORY.search(said):
            kind = "memory"
        elif full := _NO_SPACE.search(said):
            return Failure("disk", f"TLC cannot write its temporary files: {full[0]}")
    if kind == "memory":
        return Failure(kind, "TLC ran out of memory")
    if kind == "parse":
        return _parse_failure(output.parser_lines, errors[0])
    if not errors:
        how = f"was ended by signal {-exit_code}" if exit_code < 0 else f"exited with {exit_code}"
        last = _clean("\n".join(line for line in complaints if not _PARSER_NOISE.match(line)))
        return Failure(kind, "\n".join([f"TLC {how} before it finished", *last.splitlines()[-10:]]))
    return _spec_failure(kind, errors, [m for m in output.messages if m.is_state])


def read_warnings(output: Output) -> list[str]:
    """TLC's warnings about the spec, each once."""
    return [
        _clean(message.text)
        .removesuffix("(Use the -nowarning option to disable this warning.)")
        .strip()
        for message in output.messages
        if message.is_warning and message.codes[0] != _COLLECTOR_ADVICE
    ]


def read_distinct_states(output: Output) -> int | None:
    """TLC's final count. A simulation has none."""
    for message in reversed(output.messages):
        if message.codes[0] == _STATISTICS and (
            count := re.search(r"([\d,]+) distinct states? found", message.text)
        ):
            return int(count[1].replace(",", ""))
    return None


def _kind(error: Message) -> FailureKind:
    for kind, codes in _KINDS.items():
        if codes.intersection(error.codes):
            return kind
    if "ConfigFileException" in error.text:
        return "config"
    # Some versions pass these on as the text of another error, without their number.
    if re.search(r"^(?:: )?The first argument of Assert evaluated to FALSE", error.text, re.M):
        return "assert"
    if re.search(r"^(?:: )?(?:Overflow when|TLC can't handle a number this big)", error.text, re.M):
        return "overflow"
    return "evaluation"


def _spec_failure(kind: FailureKind, errors: list[Message], trace: list[Message]) -> Failure:
    first = errors[0]
    text = _clean(first.text)
    # A state's first line holds its number and action.
    states = [state.text.partition("\n")[2].strip() for state in trace]
    if first.codes[0] == _INITIAL_VIOLATION:
        text, _, state = text.partition(":\n")
        states = [state.strip()]
    if _STACK_OVERFLOW in first.codes or "java.lang.StackOverflowError" in first.text:
        text = "TLC ran out of stack: a recursive definition is too deep, or does not end"
    named = (
        re.search(r"[Ii]nvariant (\S+)", text) if first.codes[0] in _INVARIANT_MESSAGES else None
    )

    positions: list[Position] = []
    for error in errors:
        if error.codes[0] in (_NESTED_EXPRESSIONS, _FINGERPRINT):
            positions += reversed(_positions(error.text))  # TLC lists the outermost first
    positions += _positions(first.text)
    return Failure(kind, text, named[1] if named else None, _distinct(positions), states)


def _parse_failure(lines: list[str], error: Message) -> Failure:
    module = ""
    said: list[str] = []
    positions: list[Position] = []
    in_warnings = False
    for line in map(str.strip, lines):
        if parsing := _PARSING_FILE.match(line):
            module = parsing[1]
        if line.startswith("***"):
            in_warnings = "Warnings" in line
        if in_warnings or not line or _PARSER_NOISE.match(line):
            continue
        said.append(line)
        positions += _positions(line)
        if at := _SYNTAX_POSITION.search(line):
            positions.append(Position(module, int(at[1]), int(at[2])))
    # SANY repeats an error for each module that extends the faulty one. A place on a line of
    # its own heads the error below it, and is kept in `positions`.
    words = dict.fromkeys(line for line in said if not POSITION.fullmatch(line))
    return Failure("parse", _clean("\n".join(words) or error.text), None, _distinct(positions))


def _positions(text: str) -> list[Position]:
    found = POSITION.findall(text)
    return [Position(module, int(line), int(column)) for line, column, module in found]


def _distinct(positions: Iterable[Position]) -> list[Position]:
    return list(dict.fromkeys(positions))[:_MAX_POSITIONS]


def _clean(text: str) -> str:
    text = _JAVA_MODULES.sub("", _BOILERPLATE.sub("", text))
    text = _JAVA_VALUE.sub(r"\1", text)
    return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())
