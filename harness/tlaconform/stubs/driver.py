"""The skeleton of a driver: a method for each action, for processes or for nodes, and `state`."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tlaconform.actions.named_choices import spellings
from tlaconform.actions.way import action_at
from tlaconform.drivers.naming import method_name, method_names
from tlaconform.drivers.nodes import NODE
from tlaconform.inference.inference import Inference
from tlaconform.inference.terms import Slot, Term
from tlaconform.statespace.calls import Action, Call
from tlaconform.statespace.declarations import NODES
from tlaconform.stubs.algorithm import ProcessAlgorithm
from tlaconform.stubs.annotations import Annotations
from tlaconform.stubs.docstrings import describe
from tlaconform.stubs.evidence import Evidence
from tlaconform.stubs.formulas import initial_predicate
from tlaconform.stubs.markers import PROCESS
from tlaconform.stubs.nodes import NodeSet
from tlaconform.stubs.processes import ProcessSkeleton
from tlaconform.stubs.shapes import Shape, Shapes
from tlaconform.stubs.signatures import Parameter, Signature, defined
from tlaconform.stubs.stub import Stub
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.names import Declared, Definition, definitions, dependencies
from tlaconform.values.model import Value
from tlaconform.values.names import snake_case
from tlaconform.values.python_source import INDENT, quoted


class DriverSkeleton:
    """Writes the driver.

    Given an algorithm, `process` takes the place of its labels' methods. Given nodes, `node` takes
    the place of every action's method.
    """

    def __init__(
        self,
        evidence: Evidence,
        inference: Inference,
        shapes: Shapes,
        algorithm: ProcessAlgorithm | None = None,
        nodes: NodeSet | None = None,
    ) -> None:
        self._evidence, self._inference, self._shapes = evidence, inference, shapes
        self._model = model = inference.model
        graph = evidence.graph
        self.variables = {
            name: self._shape_of(name, graph.column(at) if graph else [])
            for at, name in enumerate(model.variables)
        }
        declared = [name for name, binding in model.scope.names.items() if _is_constant(binding)]
        known = graph.constants if graph else evidence.constants
        self.constants = {
            name: self._shape_of(name, [known[name]] if name in known else [])
            for name in (known if graph else dict.fromkeys([*declared, *model.constants]))
        }
        actions = [action for action in self._actions() if action.is_step and not action.optional]
        self.processes: ProcessSkeleton | None = None
        self._hidden: tuple[str, ...] = ()
        """The variables that `state` does not show."""
        self._whole_state = ""
        labels = {action.name for action in algorithm.actions} if algorithm else set()
        others = [action for action in actions if action.name not in labels]
        # An action that was written by hand keeps its method, even if that is `process`.
        if algorithm and not any(method_name(other.name) == PROCESS for other in others):
            ids = self._terms([*algorithm.actions], "self")
            self.processes = ProcessSkeleton(algorithm, evidence, shapes, ids)
            actions, self._hidden = others, algorithm.control_variables
        self._nodes, self._node_id = nodes, self._id_shape(nodes)
        if nodes:
            actions = []
        # Two actions with one Python name can still each have the name that the spec gives them.
        usual = [method_name(action.name) for action in actions]
        self.methods = [
            self._method(action, name if usual.count(name) == 1 else _own_name(action))
            for action, name in zip(actions, usual, strict=True)
        ]

    @property
    def places(self) -> Iterator[tuple[str, Shape]]:
        yield from (*self.variables.items(), *self.constants.items())
        for method in self.methods:
            yield from method.places
        if self.processes:
            yield "ProcessId", self.processes.id_shape
        if self._nodes:
            yield "NodeId", self._node_id

    def stub(self, name: str, types: Annotations, state: str, names: Mapping[str, str]) -> Stub:
        """`names` has the Python name of each constant in the file, by its name in the spec."""
        params = ["self", f"state: {state}"]
        if self.constants:
            constants = types.names.take("Constants", "ModelConstants")
            types.typed_dict(constants, self.constants, "The constants of the model.")
            params.append(f"constants: {constants}")
        shown = {
            variable: shape
            for variable, shape in self.variables.items()
            if variable not in self._hidden
        }
        without = f", without {' and '.join(self._hidden)}" if self._hidden else ""
        types.typed_dict(
            state, shown, f"The variables of the spec{without}.", total=not self._nodes
        )
        if self._nodes:
            return self._node_driver(name, self._nodes, types, state, params[2:])
        text = "Start the code in this initial state of the spec."
        if init := initial_predicate(self._model):
            text = describe(init.module, init.unit, text)
        local_variables = _LOCAL_VARIABLES.format(state) if self.processes else ""
        methods = (
            defined("__init__", params, "None", text, is_method=True),
            *([self.processes.stub(types, names)] if self.processes else []),
            *(method.stub(types, state, is_method=True) for method in self.methods),
            defined("state", ["self"], state, _STATE + local_variables, is_method=True),
        )
        stub = Stub(
            "driver", name, f"class {name}:", _DRIVER, methods=methods, advice=_OPTIONAL_MEMBERS
        )
        if self.processes is None:
            return stub
        spared = frozenset([PROCESS, *_method_names([*self.processes.algorithm.actions])])
        return replace(stub, text=_PROCESS_DRIVER, advice=_PROCESS_MEMBERS, spared=spared)

    def hides_state_from(self, operator: str) -> bool:
        """Whether the operator reads a variable that the driver's state leaves out."""
        lookup = self._model.scope.lookup
        binding = lookup(operator) if self._hidden else None
        used = dependencies([binding], self._model.in_effect) if binding else []
        return any(lookup(name) in used for name in self._hidden)

    def whole_state(self, types: Annotations) -> str:
        """The name of a type with all the variables, which is written when it is first needed."""
        if not self._whole_state:
            self._whole_state = types.names.take("WholeState")
            types.typed_dict(self._whole_state, self.variables, "All the variables of the spec.")
        return self._whole_state

    def _node_driver(
        self, name: str, nodes: NodeSet, types: Annotations, state: str, constants: list[str]
    ) -> Stub:
        """A method whose signature is in doubt is left out, so that the file's own stays."""
        graph = self._evidence.graph
        methods = []
        if graph or not nodes.is_in_file:
            start = [f"state: {state}"] if graph and len(graph.initial) > 1 else []
            params = ["self", *start, *constants, f"folder: {types.spelled('Path')}"]
            text = _NODES_INIT
            if init := initial_predicate(self._model):
                text = describe(init.module, init.unit, text)
            methods.append(defined("__init__", params, "None", text, is_method=True))
        if nodes.definition:
            params = ["self", f"id: {types.of(self._node_id, 'NodeId')}"]
            methods.append(defined(NODE, params, "None", _NODE, is_method=True))
        methods.append(defined("state", ["self"], state, _NODES_STATE, is_method=True))
        actions = self._actions()
        return Stub(
            "driver",
            name,
            f"class {name}:",
            _NODE_DRIVER,
            methods=tuple(methods),
            attributes=(_assignment(NODES, nodes.text),),
            advice=_NODE_MEMBERS.replace("CRASH", quoted(_crash_action(actions))),
            spared=frozenset(["__init__", NODE, "state", PROCESS, *_method_names(actions)]),
        )

    def _id_shape(self, nodes: NodeSet | None) -> Shape:
        if not (nodes and nodes.definition):
            return Shape()
        ids = nodes.value if isinstance(nodes.value, frozenset) else frozenset()
        return self._shapes.of(ids, [self._inference.of(nodes.definition).part(Slot.ELEMENT)])

    def _shape_of(self, name: str, values: list[Value]) -> Shape:
        binding = self._model.scope.lookup(name)
        if not isinstance(binding, Declared | Definition):
            return self._shapes.of(values, [])
        term = self._inference.of(binding)
        uses = self._inference.uses[binding] if term.is_blank and not values else []
        return self._shapes.of(values, [term, *uses])

    def _actions(self) -> list[Action]:
        """The actions under `Next`. Without a `Next`, each action that no other action uses."""
        if self._evidence.graph:
            return list(self._evidence.graph.actions.values())
        if self._evidence.machine:
            return list(self._evidence.machine.actions.values())
        levels = self._model.levels
        found = [e for e in definitions(self._model.scope) if levels.of_binding(e) == ACTION]
        helpers = {used for action in found for used in dependencies([action])[1:]}
        return [
            action_at(e.name, tuple(p.name for p in e.params if not p.arity), e.scope, e.unit)
            for e in found
            if e not in helpers
        ]

    def _method(self, action: Action, name: str) -> Signature:
        machine, graph = self._evidence.machine, self._evidence.graph
        sites = [s for s in (machine.sites if machine else ()) if s.action.name == action.name]
        outer = [frame for site in sites for frame in site.outer]
        entries = {site.entry for site in sites}
        branches = [
            [frame for frame in site.inner if frame.name != action.name]
            for site in sites
            if site not in entries and not site.optional
        ]
        inner = [frame for branch in branches for frame in branch]
        calls = [call for call in (graph.calls if graph else ()) if call.action.name == action.name]
        params = [
            Parameter(param, self._shapes.of(_arguments(calls, at), self._terms([action], param)))
            for at, param in enumerate(action.params)
        ]
        passed = {n for s in sites for n, slot in s.choices if slot in s.frames[s.position][1]}
        choices = []
        for choice in (
            choice for choice in action.choices if choice not in {*passed, *action.params}
        ):
            made = [dict(call.choices).get(choice) for call in calls]
            values = {value for value in made if value is not None}
            terms = self._terms([action], choice) or self._terms([*outer, *inner], choice)
            # A call that the spec refuses has made no choice inside the action.
            is_optional = not all(choice in dict(site.choices) for site in sites)
            choices.append(Parameter(choice, self._shapes.of(values, terms), (), is_optional))
        module, unit = self._definition(action)
        branch = unit.name != action.name.rpartition("!")[2] if unit else False
        summary = f"The action {action.name}" + (", a part of this definition." if branch else ".")
        nameable = (each for site in sites if machine for each in machine.nameable.at(site))
        has_usual_name = name == method_name(action.name)
        return Signature(
            name,
            describe(module, unit, summary) if unit else summary,
            tuple(method_names(action.name)) if has_usual_name else (action.name,),
            tuple(params),
            tuple(choices),
            outer=_method_names(outer),
            inner=tuple(map(_method_names, branches)),
            guard_choices=frozenset(spellings(nameable)),
        )

    def _definition(self, action: Action) -> tuple[LoadedModule, tree.OperatorDef | None]:
        """The definition that is the action, or that has it as a branch."""
        module = self._model.spec.modules[action.module]
        line_of = module.source.line_of
        around = [
            unit
            for unit in module.tree.units
            if isinstance(unit, tree.OperatorDef)
            if line_of(unit.span.start) <= action.line <= line_of(unit.span.end)
        ]
        named = [unit for unit in around if unit.name == action.name.rpartition("!")[2]]
        return module, next(iter(named or around), None)

    def _terms(self, actions: list[Action], name: str) -> list[Term]:
        return [
            term
            for module, unit in map(self._definition, actions)
            if unit
            for term in self._inference.bound_in(module.name, unit, name)
        ]


_DRIVER = """Makes the code under test take the actions of the spec. Each path gets a new one.

To check that the code refuses what the spec disables, name its exceptions in a class
attribute: `rejects = (ValueError,)`."""
_OPTIONAL_MEMBERS = """Check what methods return, against TLA+. You may then leave out `state()`.
returns = {"Get": "Head(items)"}

Name the steps that the code takes by itself inside other calls. They need no method.
internal = {"BecomeLeader"}

Name the steps of the spec that the code never takes. They need no method either.
never = {"DuplicateMessage"}

Name the calls that must wait where the spec disables them.
blocks = {"Get"}

Name the calls that may crash, and restart in a class method `recover(cls, folder)`.
crashes = {"Add"}

If the code chooses an argument of an action itself, leave that parameter out."""
_STATE = "The code's state as the spec's variables. One that is left out is not compared."
_PROCESS_DRIVER = "Runs the code under test as the spec's processes. Each path gets a new one."
_PROCESS_MEMBERS = """`process` may be `async def`. Each process is then a task.

For code that you cannot edit, name the line of a label here instead of marking it.
labels = {"Label": (function, "text of the line")}"""
_LOCAL_VARIABLES = """

A process's local variables may be left out: delete them from `{}` too. The label
that each process has reached is compared without being shown here."""
_NODE_DRIVER = """Runs the code under test as nodes, one for each element of the set `nodes`.

No action has a method. The code runs by itself, and whatever it shows must be a
behaviour of the spec."""
_NODE_MEMBERS = """Show what is in one node's memory. The keys are variables, or paths into them.
def node_state(self, id):
    return {f"pc[{id}]": self.pc}

Have nodes killed at any point. `node` then starts again in a new process.
crashes = True

Beside `crashes`, name the spec's action for a crash, if it has one.
crash_step = CRASH

If the spec has a variable for messages, give its record for the bytes of each send.
messages = "msgs"
def message(self, sender, receiver, data):
    return json.loads(data)

The nodes' sockets are simulated. Leave out the faults that the spec assumes away.
faults = {"delay", "split", "reset", "loss", "duplicate", "partition"}

Name the real servers that the nodes connect to, such as a Redis.
servers = [("127.0.0.1", 6379)]"""
_NODES_INIT = """Set up what the nodes share, once for each run and before they start.

`folder` is empty at first, and outlives the crashes of nodes."""
_NODE = """The whole life of the node with this id. It may be plain or `async def`.

Each node is a process with its own copy of the driver, so open its connections here
and not in `__init__`. A node that returns has ended."""
_NODES_STATE = """What is outside the nodes, as in a database, as the spec's variables.

Variables may be left out. One that no method shows is not compared."""
_CRASH_WORDS = "crash|die|kill|fail_?stop"
_LONGEST_STRING = 76


def _crash_action(actions: list[Action]) -> str:
    """The likeliest name: `Die` before `Audience`, and `Crash` before `RecoverFromCrash`."""

    def rank(name: str) -> tuple[bool, int]:
        return not re.search(f"(^|_)({_CRASH_WORDS})", snake_case(name)), len(name)

    names = (action.name for action in actions if action.is_step)
    fitting = (name for name in names if re.search(_CRASH_WORDS, name, re.IGNORECASE))
    return min(fitting, key=rank, default="Crash")


def _assignment(name: str, text: str) -> str:
    """The statement that assigns a string, in several lines if linters would find one too long."""
    parts = [""]
    for word in re.findall(r"\S{1,30}\s?|\s", text):
        if len(quoted(parts[-1] + word)) > _LONGEST_STRING:
            parts.append("")
        parts[-1] += word
    if len(parts) == 1:
        return f"{name} = {quoted(text)}"
    return "\n".join([f"{name} = (", *(INDENT + quoted(part) for part in parts), ")"])


def _is_constant(binding: object) -> bool:
    return isinstance(binding, Declared) and not (binding.is_variable or binding.param.arity)


def _method_names(actions: list[Action]) -> tuple[str, ...]:
    return tuple(name for action in actions for name in method_names(action.name))


def _own_name(action: Action) -> str:
    name = method_names(action.name)[0]
    return name if name.isidentifier() and not keyword.iskeyword(name) else method_name(action.name)


def _arguments(calls: list[Call], position: int) -> set[Value]:
    given = (call.action.args[position : position + 1] for call in calls)
    return {value for arguments in given for value in arguments if value is not None}
