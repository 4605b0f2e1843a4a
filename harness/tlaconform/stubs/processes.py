"""The method `process` of a driver for a PlusCal algorithm, and the methods that it starts with."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from tlaconform.drivers.naming import method_names
from tlaconform.inference.terms import Term
from tlaconform.stubs.algorithm import PC, ProcessAlgorithm, Routine, label_of
from tlaconform.stubs.algorithm_text import routine_text
from tlaconform.stubs.annotations import Annotations
from tlaconform.stubs.docstrings import fitted, source_of
from tlaconform.stubs.evidence import Evidence
from tlaconform.stubs.literals import python_value
from tlaconform.stubs.markers import PROCESS, as_comments, marker
from tlaconform.stubs.shapes import Shape, Shapes
from tlaconform.stubs.signatures import defined
from tlaconform.stubs.stub import Stub, laid_out
from tlaconform.syntax import tree
from tlaconform.syntax.printer import print_expression
from tlaconform.values.model import Fn, Value, entries
from tlaconform.values.names import python_name
from tlaconform.values.python_source import INDENT, Snippet, brackets, quoted
from tlaconform.values.show import sort_key

_UNWRITTEN = "raise NotImplementedError"


class ProcessSkeleton:
    """Writes `process`. `terms` is what the text of the spec says about the ids."""

    def __init__(
        self, algorithm: ProcessAlgorithm, evidence: Evidence, shapes: Shapes, terms: list[Term]
    ) -> None:
        self.algorithm = algorithm
        self._values = evidence.constants
        self._start_labels = _start_labels(evidence)
        self.id_shape: Shape = shapes.of(self._start_labels.keys(), terms)
        actions = evidence.machine.actions if evidence.machine else {}
        self._method_names = self._unused_names({n for e in actions for n in method_names(e)})

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(label_of, self.algorithm.actions))

    def stub(self, types: Annotations, constants: Mapping[str, str]) -> Stub:
        """`constants` has the Python name of each constant in the file, by its name in the spec."""
        params = ["self", f"id: {types.of(self.id_shape, 'ProcessId')}"]
        processes = self.algorithm.processes
        helpers = [
            self._method(
                procedure,
                self._method_names[procedure.name],
                params,
                _PROCEDURE.format(procedure.name),
            )
            for procedure in self.algorithm.procedures
        ]
        if len(processes) == 1:
            stub = self._method(processes[0], PROCESS, params, _PROCESS)
        else:
            stub = defined(PROCESS, params, "None", _PROCESS, is_method=True)
            stub = replace(stub, block=tuple(self._dispatch(types, constants)))
            helpers[:0] = (
                self._method(e, self._method_names[e.name], params, _DECLARATION.format(e.name))
                for e in processes
            )
        return replace(stub, other_names=(PROCESS,), helpers=tuple(helpers))

    def _unused_names(self, taken: set[str]) -> dict[str, str]:
        """A name for the method of each routine, which a check will not take for an action's."""
        names = {}
        for routine in (*self.algorithm.processes, *self.algorithm.procedures):
            name = python_name(f"run_{routine.name}")
            while name in taken:
                name += "_"
            taken.add(name)
            names[routine.name] = name
        return names

    def _method(self, routine: Routine, name: str, params: list[str], summary: str) -> Stub:
        """A method with a marker for each label. Its TLA+ is quoted if its PlusCal is not found."""
        module = self.algorithm.module
        written = routine_text(module, routine.name, [label.name for label in routine.labels])
        texts = written.labels or {label.name: source_of(module, label) for label in routine.labels}
        lines = [
            line
            for label, text in texts.items()
            for line in ("", *as_comments(text), marker(label), _UNWRITTEN)
        ]
        docstring = fitted(f"{summary}\n\n{written.heading}".rstrip())
        stub = defined(name, params, "None", docstring, is_method=True)
        return replace(stub, block=tuple(lines[1:]))

    def _dispatch(self, types: Annotations, constants: Mapping[str, str]) -> Iterable[str]:
        """The statement that calls the method of the declaration to which `id` belongs."""
        processes = self.algorithm.processes
        calls = {process: f"self.{self._method_names[process.name]}(id)" for process in processes}
        tests = {process: self._test(process, types, constants) for process in processes}
        unknown = [process for process in processes if tests[process] is None]
        if len(unknown) > 1:
            yield "# Call the method for this id."
            for process in processes:
                guard = (
                    " ".join(print_expression(process.guard).split())
                    if process.guard
                    else process.name
                )
                yield from as_comments(f"{guard}: {calls[process]}")
            yield _UNWRITTEN
            return
        # A set of processes is what grows with the model, so it takes the ids that remain.
        sets = [process for process in processes if getattr(process.guard, "name", "") != "="]
        rest = (unknown or sets or processes)[-1]
        keyword = "if "
        for process, test in tests.items():
            if test and process is not rest:
                yield from laid_out(test.after(keyword).before(":"), 2).split("\n")
                yield INDENT + calls[process]
                keyword = "elif "
        yield from ("else:", INDENT + calls[rest])

    def _test(
        self, process: Routine, types: Annotations, constants: Mapping[str, str]
    ) -> Snippet | None:
        """The test for a declaration's ids. It names a constant of the file where it can."""
        ids = {id_ for id_, label in self._start_labels.items() if label == process.start}
        match process.guard:
            case tree.Apply("=", (_, tree.Number(number))):
                return Snippet(f"id == {number}")
            case tree.Apply("=", (_, tree.String(text))):
                return Snippet(f"id == {quoted(text)}")
            case tree.Apply("=", (_, tree.Apply(name, ()))) if name in constants:
                if self._agrees({self._values.get(name)}, ids):
                    return Snippet(f"id == {constants[name]}")
            case tree.Apply("\\in", (_, tree.Apply(name, ()))) if name in constants:
                if self._agrees(self._values.get(name), ids):
                    return Snippet(f"id in {constants[name]}")
        if not self._start_labels:
            return None
        values = [python_value(id_, self.id_shape, types) for id_ in sorted(ids, key=sort_key)]
        if len(values) == 1:
            return values[0].after("id == ")
        return brackets("id in (", values, ")")

    def _agrees(self, named: object, ids: Collection[Value]) -> bool:
        """Whether a constant has the ids that TLC found. An instance may substitute it."""
        return not self._start_labels or named == ids


def _start_labels(evidence: Evidence) -> dict[Value, Value]:
    """The label at which each process starts, by its id. It is empty if TLC gave no states."""
    graph = evidence.graph
    if not (graph and graph.initial):
        return {}
    counter = graph.values_of(graph.initial[0])[graph.variables.index(PC)]
    return dict(entries(counter)) if isinstance(counter, Fn | tuple) else {}


_PROCESS = """The whole life of the process with this id. Each process gets a thread.

A `tla:` comment marks the statement with which the code of a label starts. The thread
pauses there, and the step of that label lets it run on to the next marker."""
_DECLARATION = "The whole life of a process that is declared as {}."
_PROCEDURE = "The procedure {}. Call it where the algorithm does."
