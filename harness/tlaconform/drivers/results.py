"""Reading what a method returns, against the results that `returns` gives for its step."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from tlaconform.drivers.failures import Unreadable
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observer import ReadingFailed
from tlaconform.drivers.target import file_of
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge
from tlaconform.values.from_python import PythonReader
from tlaconform.values.matching import NoMeaning
from tlaconform.values.model import Opaque, Value

PYTHON_NONE = Opaque("None")
"""What `None` is read as if it stands for no value of the spec. It equals no result."""


class Results:
    """Compares what methods return with the results in a graph's calls, which may still grow.

    `declared` has the definitions whose results are to be compared.
    """

    def __init__(self, graph: Graph, declared: Collection[str], none: Value | None) -> None:
        self._graph, self.declared = graph, declared
        self._none = PYTHON_NONE if none is None else none
        self._expected: dict[Move, dict[int, Value | None]] = {}
        self._readers: dict[str, PythonReader] = {}
        self.uncompared: set[str] = set()
        """The methods that have returned something on a step that has no result in the spec."""

    def expected(self, move: Move, call: int) -> Value | None:
        """What a move must return if it turns out to be this call; None if anything will do."""
        try:
            return self._expected[move][call]
        except KeyError:
            found = self._graph.calls[call].result(move.frame.name, self.declared)
            self._expected.setdefault(move, {})[call] = found if move.method else None
            return self._expected[move][call]

    def shows(self, result: object, move: Move, call: int) -> bool:
        """Whether a move may return this if it is that call. If not, `giving` tells why."""
        expected = self.expected(move, call) if self.declared else None
        if expected is None:
            if result is not None:
                self.uncompared.add(move.method)
            return True
        try:
            if (reader := self._readers.get(move.method)) and reader.read(result) == expected:
                return True
            return self.read(result, move, (expected,)) == expected
        except Exception:
            return False

    def giving(self, result: object, move: Move, edges: Sequence[Edge]) -> Sequence[Edge]:
        """Those of a move's edges on which it may return this."""
        expected = [self.expected(move, edge.call) for edge in edges]
        if result is not None and None in expected:
            self.uncompared.add(move.method)
        if not (values := [each for each in expected if each is not None]):
            return edges
        try:
            actual: Value | None = self.read(result, move, values)
        except ReadingFailed:
            if None not in expected:
                raise
            actual = None
        return [edge for edge, each in zip(edges, expected, strict=True) if each in (None, actual)]

    def read(self, result: object, move: Move, expected: Collection[Value]) -> Value:
        """What a method returned, read as one of the expected values if it can be."""
        if move.method not in self._readers:
            self._readers[move.method] = PythonReader((), self._none)
        reader = self._readers[move.method]
        try:
            value = reader.read(result)
            return value if value in expected else reader.read_as(result, expected)
        except NoMeaning as error:
            message = f"in what {move.method}() returns, at result{error.path}: {error.message}"
            where = file_of(move.parameters.function) if move.parameters else None
            raise ReadingFailed(Unreadable(message, location=where, fix=error.fix)) from None
        except Exception as error:
            raise ReadingFailed(error) from None
