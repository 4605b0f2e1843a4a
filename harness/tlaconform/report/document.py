"""The report as data: what every format renders, and all that a format knows of a result.

A document has chapters, and a chapter has blocks. The title of a block starts in lower case, and
the page gives it a capital.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, IntEnum, auto
from typing import Literal, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.values.compare import Difference
from tlaconform.why.reasons import Why


class View(Flag):
    """Who reads the document, which decides how much of it is shown."""

    BRIEF = auto()
    """The terminal, as it is by default."""
    FULL = auto()
    """The terminal under `--full`, and the text that JUnit quotes."""
    PAGE = auto()
    TEXT = BRIEF | FULL
    DETAILED = FULL | PAGE


# Text

Tone = Literal["", "agree", "disagree", "error", "gap", "quiet", "note"]


class Span(NamedTuple):
    """A part of a line that the page sets apart. The terminal shows only its text."""

    text: str
    role: Literal["", "code", "tag", "aside"] = ""
    tone: Tone = ""
    link: str = ""
    """The `anchor` of the chapter that it leads to."""


Text = str | list[str | Span]


def code(text: str) -> Span:
    return Span(text, "code")


def plain(text: Text) -> str:
    if isinstance(text, str):
        return text
    return "".join(part if isinstance(part, str) else part.text for part in text)


class Segment(NamedTuple):
    """A piece of a value or of source text, which may be marked."""

    text: str
    marked: bool = False


# Blocks of text


class Paragraph(NamedTuple):
    text: Text
    tone: Tone = ""


class Lines(NamedTuple):
    """A list. An item may go on in further lines."""

    items: Sequence[Text]
    style: Literal["", "gaps", "notices"] = ""


class Code(NamedTuple):
    """Text that keeps its lines, so that it can be copied."""

    text: str
    style: Literal["", "command", "problem"] = ""


class Command(NamedTuple):
    label: str
    text: str


class Problem(NamedTuple):
    """An error of the run. It goes to standard error, and CI annotates it."""

    error: TlaconformError


# Tables


class Bar(NamedTuple):
    """Shares of a whole, in a cell. Only the page draws it."""

    good: int
    bad: int
    open: int


class Column(NamedTuple):
    heading: str
    """Empty for a column of bars."""
    is_number: bool = False
    is_optional: bool = False
    """A narrow page leaves it out."""


class Cell(NamedTuple):
    text: Text
    tone: Tone = ""


class Table(NamedTuple):
    """The first cell of a row names it."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell | Bar]]


def number(count: int, tone: Tone = "") -> Cell:
    """A count in a table. It has its tone only if it is not zero."""
    return Cell(f"{count:,}", tone if count or not tone else "quiet")


# Values and steps


class Side(NamedTuple):
    """Whose values these are, such as `spec` or `old`."""

    name: str
    state: Valuation


class Values(NamedTuple):
    """Some named values, or those of two sides."""

    sides: Sequence[Side]
    noun: str = "field"
    """What the names are."""


class Differences(NamedTuple):
    """The places at which two values differ."""

    places: Sequence[Difference]
    sides: tuple[str, str]
    """Whose the expected values are, and whose the actual ones."""


class LastStep(NamedTuple):
    """What sets the last step of a trace apart."""

    note: str = ""
    only_in: str = ""
    """Who alone has the state that it ends in, such as `the spec`; empty if both sides do."""
    sides: Sequence[Side] = ()
    """Where each side ends, if both are known."""
    before: Valuation | None = None
    """The state to show beside those."""
    hidden: Collection[str] = ()
    """The variables that the second side does not show."""


class Trace(NamedTuple):
    initial: Valuation
    steps: Sequence[Step]
    last: LastStep


class Rule(NamedTuple):
    """The part of the spec that decides a mismatch."""

    why: Why


class Happening(NamedTuple):
    """What one thread or one log does, in a timeline."""

    lane: int | None
    """None for an internal step, which is in no lane."""
    kind: str
    """Such as `calls` or `raises`. The page's style sheet has a class for each."""
    summary: str
    source: str


class Moment(NamedTuple):
    """A row of a timeline."""

    happenings: Sequence[Happening]
    calling: Collection[int] = ()
    """The lanes that are inside a call."""


class Timeline(NamedTuple):
    lanes: Sequence[Text]
    moments: Sequence[Moment]
    skipped: int = 0
    """How many earlier moments are left out."""


class Weight(IntEnum):
    """How much an event tells about a failure. A format leaves out the lightest first."""

    ROUTINE = auto()
    CAUSE = auto()
    """It leads to a change or to a fault, as the sending of a message that is then lost."""
    CHANGE = auto()
    """The spec takes a step at it, or the nodes show something new."""
    FAULT = auto()
    """A fault of the network or of a node, its end, or the failure. It is never left out."""


class Packet(NamedTuple):
    """A node's name is empty where no node has the address, or where it is not known."""

    sender: str
    receiver: str
    text: str

    @property
    def is_handshake(self) -> bool:
        return self.text in ("connect", "accept")

    @property
    def is_message(self) -> bool:
        """Whether the code has sent it, rather than TCP itself."""
        return not self.is_handshake and self.text not in ("end", "reset")


class TakenStep(NamedTuple):
    """A step of the spec. Its states are empty if they are not known."""

    call: str
    before: Valuation
    after: Valuation


@dataclass(kw_only=True)
class NetworkEvent:
    """What a node, the network or the clock does, with what the spec makes of it."""

    kind: str
    """Such as `sends` or `loses`. The page's style sheet has a class for each."""
    time: float
    """The seconds since the start of the run."""
    node: str = ""
    """Empty for the network and the clock."""
    words: str = ""
    """What follows the name of the one who acts, such as `sends to b, c`."""
    text: str = ""
    """The message, the statement or the exception."""
    detail: str = ""
    """The line of source, or the circumstances of a fault, such as `at the partition`."""
    packets: tuple[int, ...] = ()
    """A broadcast has several."""
    cut_off: tuple[str, ...] = ()
    """The nodes beyond a partition that starts here."""
    activity: int = 0
    """The same number for all that one node does between two waits."""
    steps: tuple[TakenStep, ...] = ()
    shows: str = ""
    failure: str = ""
    """Why the run fails here, such as `no step explains this`."""
    weight: Weight = Weight.ROUTINE


class MessageDiagram(NamedTuple):
    """A whole run of nodes that talk over the network. Each format folds it to its own size."""

    nodes: Sequence[str]
    events: Sequence[NetworkEvent]
    packets: Mapping[int, Packet]


class Edit(NamedTuple):
    """Two versions of a text. One of them may be empty."""

    old: str
    new: str


class Replacement(NamedTuple):
    """An expression, and what takes its place."""

    before: str
    after: str


# Blocks that only the page can show


class Source(NamedTuple):
    """A passage of a file."""

    caption: Text
    segments: Sequence[Segment]


class Pair(NamedTuple):
    """Blocks side by side."""

    blocks: Sequence[Block]


REFUSAL = -1
"""In a `StateGraph`, the target of a call that the spec disables."""


@dataclass
class Arrow:
    """All the transitions from one state to another."""

    calls: dict[str, None]
    """The failing ones first."""
    fails: bool = False
    on_trace: bool = False


@dataclass
class StateGraph:
    """The states to draw, in columns from left to right, and the arrows between them."""

    graph: Graph
    is_whole: bool
    columns: list[list[int]]
    arrows: dict[tuple[int, int], Arrow]
    trace: list[int]
    """The state after each step, from the initial one on."""
    faulty: int | None = None
    """The state of a mismatch that is at no call."""


# Blocks that hold blocks


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
    note: str = ""
    fold: Literal["", "open", "closed"] = ""
    """How it starts, if the reader of the page can fold it."""


class Finding(NamedTuple):
    """A mismatch, a change or a mutant, with its evidence. The page makes a card of it."""

    headline: Text
    blocks: Sequence[Block]
    label: str = ""
    """The word before the headline that makes it stand out in a terminal."""
    badges: Sequence[Span] = ()
    """What the page puts beside the headline."""
    is_open: bool = False
    locate: Callable[[], Location | None] | None = None
    """For a failure, finds the line that CI annotates. That may take parsing the spec."""


class Findings(NamedTuple):
    items: Sequence[Finding]
    noun: str
    title: str = ""
    """For the page."""
    are_long: bool = False
    """A format may show only the first in full, and list the headlines of the others."""
    are_spaced: bool = False
    """The terminal leaves a line after each, as it does after long ones."""


class Only(NamedTuple):
    """Blocks for some views. They are made on demand, so the terminal never pays for the page."""

    views: View
    make: Callable[[], Iterable[Block]]


Block = (
    Paragraph | Lines | Code | Command | Problem | Table
    | Values | Differences | Trace | Rule | Timeline | MessageDiagram | Edit | Replacement
    | Source | Pair | StateGraph
    | Section | Findings | Only
)  # fmt: skip


def only(views: View, *blocks: Block) -> Only:
    """For blocks that cost nothing to make."""
    return Only(views, lambda: blocks)


def shown(blocks: Iterable[Block], view: View) -> Iterator[Block]:
    """The blocks that this view has, without any `Only`."""
    for block in blocks:
        if not isinstance(block, Only):
            yield block
        elif view in block.views:
            yield from shown(block.make(), view)


# The whole


class Chapter(NamedTuple):
    """One suite, or one part of a comparison. The terminal skips it if it has nothing to show."""

    title: str
    blocks: Sequence[Block]
    tag: Span | None = None
    anchor: str = ""
    rank: int = 0
    """The page starts with the lowest. The terminal keeps the order of the run."""
    is_alone: bool = False
    """The terminal then leaves out its title."""


TestStatus = Literal["passed", "failure", "error", "skipped"]


class TestCase(NamedTuple):
    name: str
    status: TestStatus
    message: str = ""
    blocks: Sequence[Block] = ()
    location: Location | None = None


class TestSuite(NamedTuple):
    name: str
    cases: Sequence[TestCase]
    seconds: float = 0.0
    output: Sequence[Block] = ()


@dataclass(frozen=True, kw_only=True)
class Document:
    """The report of one command."""

    title: str
    """The outcome in a few words, which heads the page."""
    tone: Tone
    verdict: Text
    """The terminal's last line, and the page's first."""
    overview: Sequence[Block] = ()
    """What stands next to the verdict: before it in the terminal, and after it on the page."""
    chapters: Sequence[Chapter] = ()
    tests: Callable[[], Iterable[TestSuite]] = tuple
    """The outcome as test cases, for a format that counts those."""
