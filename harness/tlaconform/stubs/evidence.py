"""What TLC can tell about a spec, with whatever config and cases there are."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.explore.cases import SUFFIX
from tlaconform.explore.formula import Machine
from tlaconform.explore.model import Model
from tlaconform.explore.operators import evaluate_operators
from tlaconform.explore.settings import Settings
from tlaconform.explore.states import explore_states
from tlaconform.replay.suite import find_project, read_suites
from tlaconform.stubs.formulas import behaviour_lines, unassigned
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.modules import Loaded
from tlaconform.syntax.names import Binding, Declared, definitions, dependencies
from tlaconform.syntax.source import Source
from tlaconform.traces.evaluation import Case
from tlaconform.traces.graph import Graph
from tlaconform.values.model import Value

SAMPLED_STATES = 2000
_TIMEOUT = 60.0
_BOUNDS = ("CONSTRAINT", "ACTION_CONSTRAINT", "VIEW")
_ASSUME = re.compile("ASSUMPTION|ASSUME")


@dataclass
class Evidence:
    model: Model
    """Its root is the cases module, or else the spec."""
    machine: Machine | None = None
    graph: Graph | None = None
    constants: dict[str, Value] = field(default_factory=dict)
    """The values that the config decides."""
    cases: dict[str, list[Case]] = field(default_factory=dict)
    """The defined cases of each operator."""
    notices: list[str] = field(default_factory=list)


def at_hand(spec: Path) -> tuple[Settings, Settings]:
    """The settings for the operators and for the state machine: a suite's, or the files beside."""
    project = find_project() or find_project(spec.parent)
    suites = [each.settings for each in (read_suites(project) if project else ())]
    own = [each for each in suites if each and each.spec.resolve() == spec.resolve()]
    plain = replace(own[0], cases=None) if own else Settings(spec=spec)
    machine = next((each for each in own if not each.cases), replace(plain, config=None))
    beside = spec.with_name(f"{spec.stem}{SUFFIX}.tla")
    default = machine
    if beside.is_file():
        config = None if beside.with_suffix(".cfg").is_file() else machine.config
        default = replace(machine, cases=beside, config=config)
    return next((each for each in own if each.cases), default), machine


def load(settings: Settings) -> Model:
    """The model, which needs no config: with no other cases, a spec serves as its own."""
    timeout = settings.timeout or _TIMEOUT
    return Model(replace(settings, cases=settings.cases or settings.spec, timeout=timeout))


def gather(operators: Settings, machine: Settings, *, tlc: bool = True) -> Evidence:
    """Files that cannot be read are errors. What TLC cannot run only makes the types poorer."""
    evidence = Evidence(load(operators))
    if evidence.model.variables:
        model = load(machine) if operators.cases else evidence.model
        lines = behaviour_lines(model)
        lines += [f"{word} {name}" for word in _BOUNDS for name in model.config.names(word)]
        with suppress(TlaconformError):  # it has no next-state action
            settings = replace(model.settings, simulate=None, max_states=SAMPLED_STATES)
            evidence.machine = Machine(_configured(model, settings, lines))
        if tlc and evidence.machine and not unassigned(model):
            with _noting(evidence, "explore the model, so types come from the text"):
                evidence.graph = explore_states(evidence.machine.model, refusals=False)
                evidence.constants = dict(evidence.graph.constants)
    if tlc:
        with _noting(evidence, "evaluate the operators, so constants are function stubs"):
            _evaluate(evidence)
    return evidence


def _evaluate(evidence: Evidence) -> None:
    model = evidence.model
    constant = [d for d in definitions(model.scope) if model.levels.of_binding(d) == CONSTANT]
    if not constant:
        return
    missing = unassigned(model)
    if missing:
        names = ", ".join(each.param.name for each in missing)
        evidence.notices.append(f"no config gives a value to {names}")
        # TLC wants a value for each. Nothing that depends on these is used.
        modules = tuple(map(_without_assumptions, model.modules))
        lines = [f"CONSTANT {_placeholder(each)}" for each in missing]
        runnable = _configured(model, replace(model.settings, modules=modules), lines)
    else:
        runnable = model
    evaluation = evaluate_operators(runnable)
    unknown = {each.param.name for each in missing}
    evidence.constants |= {n: v for n, v in evaluation.constants.items() if n not in unknown}
    for operator in evaluation.operators:
        roots = map(model.scope.lookup, (operator.name, operator.name + SUFFIX))
        if not missing or set(missing).isdisjoint(_needs(model, [*filter(None, roots)])):
            evidence.cases[operator.name] = [c for c in operator.cases if c.result is not None]


def _needs(model: Model, bindings: list[Binding]) -> list[Binding]:
    """All that the bindings depend on, after the config's substitutions."""
    found = dependencies(bindings)
    replacing = [each for each in map(model.in_effect, found) if each not in found]
    return _needs(model, found + replacing) if replacing else found


@contextmanager
def _noting(evidence: Evidence, attempt: str) -> Iterator[None]:
    try:
        yield
    except TlaconformError as error:
        evidence.notices.append(f"TLC could not {attempt}: {error}")


def _configured(model: Model, settings: Settings, lines: list[str]) -> Model:
    """A model whose config has the same constants, and these lines for the rest."""
    constants = [f"CONSTANT {entry.text}" for entry in model.config.constants]
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "model.cfg")
        config.write_text("\n".join([*constants, *lines]), encoding="utf-8")
        configured = Model(replace(settings, config=config))
    configured.config = replace(
        configured.config, source=replace(configured.config.source, name=model.config.source.name)
    )
    return configured


def _placeholder(constant: Declared) -> str:
    name, arity = constant.param.name, constant.param.arity
    return f"{name}({', '.join('0' * arity)}) = 0" if arity else f"{name} = {name}"


def _without_assumptions(module: Loaded) -> Source:
    """TLC does not check an axiom. Every other word keeps its place."""
    text = module.source.text
    for unit in tree.walk(module.tree):
        if isinstance(unit, tree.Assume) and (word := _ASSUME.match(text, unit.span.start)):
            text = text[: word.start()] + "AXIOM".ljust(len(word[0])) + text[word.end() :]
    return Source(module.source.name, text[module.tree.span.start : module.tree.span.end])
