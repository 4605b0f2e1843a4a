"""What TLC can tell about a spec, with whatever config and cases there are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tlaconform.actions.machine import Machine
from tlaconform.actions.staging import with_axioms
from tlaconform.drivers.target import is_in_file, split_target
from tlaconform.errors import ParseError, TlaconformError
from tlaconform.files import temporary_folder, write_atomically
from tlaconform.operators.cases import SUFFIX
from tlaconform.operators.evaluate import evaluate_operators
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite, find_project, read_suites
from tlaconform.statespace.graph import Graph
from tlaconform.stubs.formulas import behaviour_lines, unassigned
from tlaconform.stubs.sample import Limit, Size, is_timeout, sample_of
from tlaconform.syntax import tree
from tlaconform.syntax.config import BOUND_KEYWORDS, parse_config
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.names import Binding, definitions, dependencies
from tlaconform.syntax.source import Source
from tlaconform.traces.evaluation import Case
from tlaconform.values.model import Value

SAMPLED_STATES = 2000
_TIMEOUT = 30.0
_EXPLORE = "explore the model"


@dataclass
class Evidence:
    """The states, constants and cases that TLC gave, from which the types of stubs are taken."""

    model: Model
    """Its root is the cases module, or else the spec."""
    machine: Machine | None = None
    graph: Graph | None = None
    constants: dict[str, Value] = field(default_factory=dict)
    """The values that the config decides."""
    cases: dict[str, list[Case]] = field(default_factory=dict)
    """The defined cases of each operator."""
    failures: list[str] = field(default_factory=list)
    """Why some of this is missing."""
    ran_out_of_time: bool = False
    """TLC did not get through the first states of the model."""
    size: Size = "unknown"

    @property
    def notices(self) -> list[str]:
        found = [*dict.fromkeys(self.failures)]
        if found:
            found.append("where TLC gave no values, types come from the text of the spec alone")
        if names := ", ".join(constant.param.name for constant in unassigned(self.model)):
            found.append(f"no config gives a value to {names}; with one, types would be more exact")
        return found


def settings_for_stubs(spec: Path) -> tuple[Settings, Settings]:
    """The settings for the operators and for the state machine: a suite's, or the files beside."""
    own = [suite.settings for suite in _suites_of(spec) if suite.settings]
    plain = replace(own[0], cases=None) if own else Settings(spec=spec)
    machine = next(
        (settings for settings in own if not settings.cases), replace(plain, config=None)
    )
    return next(
        (settings for settings in own if settings.cases), with_cases_beside(machine, spec)
    ), machine


def driver_names(spec: Path, file: Path) -> list[str]:
    """The names in this Python file that suites give as the driver for the spec."""
    machines = (suite for suite in _suites_of(spec) if suite.settings and not suite.settings.cases)
    named = (suite for suite in machines if is_in_file(suite.impl, suite.root, file))
    return [split_target(suite.impl)[1] for suite in named]


def _suites_of(spec: Path) -> list[Suite]:
    project = find_project() or find_project(spec.parent)
    suites = read_suites(project) if project else ()
    models = (suite for suite in suites if not suite.logs)  # that of some logs may be infinite
    return [e for e in models if e.settings and e.settings.spec.resolve() == spec.resolve()]


def with_cases_beside(machine: Settings, spec: Path) -> Settings:
    """The settings for the cases module beside the spec, if there is one. Its own config wins."""
    cases = spec.with_name(f"{spec.stem}{SUFFIX}.tla")
    if not cases.is_file():
        return machine
    config = None if cases.with_suffix(".cfg").is_file() else machine.config
    return replace(machine, cases=cases, config=config)


def load(settings: Settings) -> Model:
    """The model, which needs no config: with no other cases, a spec serves as its own."""
    timeout = settings.timeout or _TIMEOUT
    return Model(replace(settings, cases=settings.cases or settings.spec, timeout=timeout))


@contextmanager
def config_file(text: str, name: str) -> Iterator[Path]:
    with temporary_folder() as folder:
        write_atomically(folder / name, text)
        yield folder / name


def gather(
    operators: Settings, machine: Settings, *, tlc: bool = True, limit: Limit | None = None
) -> Evidence:
    """Modules that cannot be read are errors. What TLC cannot run only makes the types poorer.

    With a `limit`, the evidence also says how the size of the model compares with it.
    """
    failures: list[str] = []
    evidence = Evidence(_load_leniently(operators, failures), failures=failures)
    model = _load_leniently(machine, failures) if operators.cases else evidence.model
    if model.variables:
        lines = behaviour_lines(model)
        lines += [f"{word} {name}" for word in BOUND_KEYWORDS for name in model.config.names(word)]
        with suppress(TlaconformError):  # it has no next-state action
            settings = replace(model.settings, simulate=None, max_states=SAMPLED_STATES)
            evidence.machine = Machine(_configured(model, settings, lines))
        if tlc and evidence.machine and not unassigned(model):
            with _noting_failure(evidence, _EXPLORE):
                evidence.graph, evidence.size = sample_of(evidence.machine.model, limit)
                evidence.constants = dict(evidence.graph.constants)
    # Cases that lag behind a revision need not cost the constants their values.
    for candidate in dict.fromkeys([evidence.model, model] if tlc else []):
        with _noting_failure(evidence, f"evaluate {candidate.spec.root.name}"):
            _evaluate(evidence, candidate)
            break
    return evidence


def _load_leniently(settings: Settings, failures: list[str]) -> Model:
    """Load a model. A config that merely lies beside the spec and does not parse is left aside."""
    try:
        return load(settings)
    except ParseError as error:
        if settings.config or not (error.location and error.location.file.endswith(".cfg")):
            raise
        failures.append(f"the config is left aside: {error}")
    with config_file("", "empty.cfg") as config:
        return load(replace(settings, config=config))


def _evaluate(evidence: Evidence, model: Model) -> None:
    constant = [d for d in definitions(model.scope) if model.levels.of_binding(d) == CONSTANT]
    if not constant:
        return
    missing = unassigned(model)
    evaluation = evaluate_operators(_with_placeholders(model) if missing else model)
    unknown = {constant.param.name for constant in missing}
    evidence.constants |= {n: v for n, v in evaluation.constants.items() if n not in unknown}
    for operator in evaluation.operators:
        roots = map(model.scope.lookup, (operator.name, operator.name + SUFFIX))
        if not missing or set(missing).isdisjoint(_needs(model, [*filter(None, roots)])):
            evidence.cases[operator.name] = [c for c in operator.cases if c.result is not None]


def _needs(model: Model, bindings: list[Binding]) -> list[Binding]:
    """All that the bindings depend on, after the config's substitutions."""
    found = dependencies(bindings)
    replacing = [binding for binding in map(model.in_effect, found) if binding not in found]
    return _needs(model, found + replacing) if replacing else found


@contextmanager
def _noting_failure(evidence: Evidence, attempt: str) -> Iterator[None]:
    try:
        yield
    except TlaconformError as error:
        if not any(failure.endswith(str(error)) for failure in evidence.failures):
            evidence.failures.append(f"TLC could not {attempt}: {error}")
        evidence.ran_out_of_time |= attempt == _EXPLORE and is_timeout(error)


def _configured(model: Model, settings: Settings, lines: list[str]) -> Model:
    """A model whose config has the same constants, and these lines for the rest."""
    constants = [f"CONSTANT {entry.text}" for entry in model.config.constants]
    with config_file("\n".join([*constants, *lines]), "model.cfg") as config:
        configured = Model(replace(settings, config=config))
    # Messages then name the user's file.
    source = replace(configured.config.source, name=model.config.source.name)
    configured.config = parse_config(source)
    return configured


def values_of(model: Model, entries: list[str], added: list[str]) -> dict[str, Value | None]:
    """The value of each definition without parameters, whatever the assumptions say.

    `entries` give values to constants, and `added` are more lines for the end of the spec.
    """
    model = _configured(model, model.settings, [f"CONSTANT {entry}" for entry in entries])
    operators = evaluate_operators(_with_placeholders(model, added)).operators
    return {operator.name: operator.cases[0].result for operator in operators if operator.cases}


def _with_placeholders(model: Model, more: Sequence[str] = ()) -> Model:
    """TLC wants a value for each constant. Any will do where nothing that uses it is kept."""
    lines, added = [], [*more]
    for number, constant in enumerate(unassigned(model)):
        name, stand_in = constant.param.name, f"Unassigned__{number}"
        params = ", ".join(f"unassigned__{at}" for at in range(constant.param.arity))
        lines.append(f"CONSTANT {name} <- {stand_in}" if params else f"CONSTANT {name} = {name}")
        added += [f"{stand_in}({params}) == 0"] if params else []
    root = model.spec.root
    modules = tuple(_without_assumptions(e, added if e is root else []) for e in model.modules)
    return _configured(model, replace(model.settings, modules=modules), lines)


def _without_assumptions(module: LoadedModule, added: list[str]) -> Source:
    """The module without its assumptions, and with more lines."""
    text = with_axioms(module.source.text, tree.walk(module.tree))
    start, end = module.tree.span
    return Source(module.source.name, "\n".join([text[start:end].rstrip("="), *added, "===="]))
