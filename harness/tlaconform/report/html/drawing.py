"""Where the states and arrows of a graph go: in columns, from left to right."""

from __future__ import annotations

from typing import NamedTuple

from tlaconform.report.document import REFUSAL, Arrow, StateGraph
from tlaconform.report.html.marks import shown
from tlaconform.report.states import assignments

HEIGHT = 24
_ROW, _MARGIN, _GAP, _LETTER = 46, 44, 132, 6.7
_LONGEST_LABEL = 19
_LABELLED_ARROWS = 10
"""With more arrows, only those of the trace and of the chosen state show their calls."""

Point = tuple[float, float]
_Places = dict[int, Point]


class DrawnState(NamedTuple):
    state: int
    x: float
    y: float
    label: str
    description: str
    classes: list[str]
    steps: list[int]
    """The steps of the trace that end here."""


class DrawnArrow(NamedTuple):
    source: int
    path: str
    middle: Point
    label: str
    description: str
    classes: list[str]


class Drawing(NamedTuple):
    width: float
    height: float
    node_width: float
    nodes: list[DrawnState]
    curves: list[DrawnArrow]

    def has(self, kind: str) -> bool:
        return any(kind in item.classes for some in (self.nodes, self.curves) for item in some)


def draw(part: StateGraph, value_limit: int) -> Drawing:
    labels = _labels(part)
    width = round(max(HEIGHT, 16 + _LETTER * max(map(len, labels.values()), default=0)))
    rows = max(map(len, part.columns))
    places: _Places = {}
    for number, column in enumerate(part.columns):
        if part.is_whole:
            column = sorted(column, key=lambda state: _mean_source_height(part, places, state))
        for row, state in enumerate(column):
            x = _MARGIN + width / 2 + number * (width + _GAP)
            places[state] = x, _MARGIN + _ROW * (row + (rows - len(column)) / 2)
    nodes = [_node(part, state, places, labels.get(state), value_limit) for state in places]
    few = len(part.arrows) <= _LABELLED_ARROWS
    arrows = sorted(part.arrows.items(), key=lambda pair: (pair[1].on_trace, pair[1].fails))
    curves = [_curve(ends, arrow, places, width / 2, few) for ends, arrow in arrows]
    right = max(x for x, _ in places.values()) + width / 2 + 2 * _MARGIN
    return Drawing(right, 2 * _MARGIN + _ROW * (rows - 1), width, nodes, curves)


def _labels(part: StateGraph) -> dict[int, str]:
    """The values that tell the states apart, if they are all short."""
    graph = part.graph
    states = {s: graph.valuation(s) for column in part.columns for s in column if s != REFUSAL}
    names = [n for n in graph.variables if len({values[n] for values in states.values()}) > 1]
    for form in "{}={}", "{1}":
        labels = {
            state: " ".join(form.format(name, shown(values[name], 40)) for name in names)
            for state, values in states.items()
        }
        if names and all(len(label) <= _LONGEST_LABEL for label in labels.values()):
            return labels
    return {}


def _mean_source_height(part: StateGraph, places: _Places, state: int) -> float:
    """The mean height of what leads to a state. Ordering by it keeps crossings few."""
    heights = [places[one][1] for one, other in part.arrows if other == state and one in places]
    return sum(heights) / len(heights) if heights else 0


def _node(
    part: StateGraph, state: int, places: _Places, label: str | None, limit: int
) -> DrawnState:
    if state == REFUSAL:
        description = "The spec disables this call."
        return DrawnState(state, *places[state], "×", description, ["faulty"], [])
    graph = part.graph
    steps = [number for number, reached in enumerate(part.trace) if reached == state]
    beyond = any(target not in places for target in graph.successors(state))
    flags = {
        "trace": bool(steps),
        "initial": state in graph.initial,
        "faulty": state == part.faulty,
        "open": beyond or not graph.is_explored(state),
    }
    description = assignments(graph.valuation(state), min(limit, 400))
    label = label or (str(steps[0]) if steps else "")
    return DrawnState(state, *places[state], label, description, _classes(flags), steps[-100:])


def _curve(
    ends: tuple[int, int], arrow: Arrow, places: _Places, reach: float, few: bool
) -> DrawnArrow:
    points = _route(places[ends[0]], places[ends[1]], reach)
    path = "M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}".format(*sum(points, ()))
    x, y = (round((a + 3 * b + 3 * c + d) / 8) for a, b, c, d in zip(*points, strict=True))
    first, *others = arrow.calls
    label = first if len(first) <= _LONGEST_LABEL else f"{first.partition('(')[0]}(…)"
    flags = {
        "fails": arrow.fails,
        "trace": arrow.on_trace,
        "refusal": ends[1] == REFUSAL,
        "labelled": few or arrow.on_trace,
    }
    description = ", ".join([first, *others[:7]]) + (", …" if others[7:] else "")
    label += f" +{len(others)}" if others else ""
    return DrawnArrow(ends[0], path, (x, y - 5), label, description, _classes(flags))


def _route(source: Point, target: Point, reach: float) -> list[Point]:
    """The four points of a Bézier curve between two nodes that are twice `reach` wide."""
    (x, y), (to_x, to_y), half = source, target, HEIGHT / 2
    if source == target:
        top = y - half
        return [(x - 6, top), (x - 18, top - 20), (x + 18, top - 20), (x + 6, top)]
    if x == to_x:
        side, bulge = x + reach, min(60, 16 + abs(to_y - y) / 5) + 10 * (to_y < y)
        return [(side, y), (side + bulge, y), (side + bulge, to_y), (side, to_y)]
    if x < to_x:
        start, end = x + reach, to_x - reach
        lift = 40 * (end - start > _GAP + 1)
        controls = (start + _GAP / 2, y - lift), (end - _GAP / 2, to_y - lift)
        return [(start, y), *controls, (end, to_y)]
    start, end = x - reach + 3, to_x + reach - 3
    return [(start, y + 8), (start - 40, y + 40), (end + 40, to_y + 40), (end, to_y + 8)]


def _classes(flags: dict[str, bool]) -> list[str]:
    return [name for name, holds in flags.items() if holds]
