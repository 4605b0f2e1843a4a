"""Starting a project from a spec."""

from __future__ import annotations

import shlex
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.operators.cases import CasesModule
from tlaconform.project.inputs import read_config
from tlaconform.project.overrides import Overrides
from tlaconform.project.settings import AUTO, Settings
from tlaconform.project.suite import find_project
from tlaconform.stubs.evidence import Evidence, config_file, gather, load, with_cases_beside
from tlaconform.stubs.first_model import (
    FirstModel,
    find_model,
    first_bound,
    first_limit,
    model_of_config,
)
from tlaconform.stubs.nodes import NodeSet, read_nodes
from tlaconform.stubs.plan import StubPlan, plan_stubs
from tlaconform.stubs.scaffold import Scaffold
from tlaconform.stubs.update import updated
from tlaconform.values.names import python_name

_NOTICES_OF_A_KIND = 3


def start_project(spec: Path, overrides: Overrides, nodes: str | None = None) -> Scaffold:
    """What is missing for `check` and `pytest` to run on the spec. Nothing is written yet.

    The suite gets the command's options as keys. With `nodes`, a TLA+ set, the driver is one for
    those nodes.
    """
    project = find_project()
    is_ours = project and spec.resolve().is_relative_to(project.parent.resolve())
    scaffold = Scaffold(project.parent if project and is_ours else Path())
    settings = overrides.apply(Settings(spec=spec))
    if _is_checked(scaffold, settings, nodes):
        return scaffold
    name = _unused(python_name(spec.stem).strip("_"), scaffold)
    model = load(replace(settings, cases=with_cases_beside(settings, spec).cases))
    if nodes is not None and not model.variables:
        raise TlaconformError(
            "the module has no variables, so there is nothing for nodes to do",
            location=Location(str(spec)),
            fix="name the module that has them; or leave out --nodes",
        )
    first = FirstModel(settings)
    if read_config(settings if model.variables else model.settings, model.spec) is None:
        first = find_model(scaffold, settings, load(settings))
    elif settings.config and model.variables:
        first = model_of_config(scaffold, settings, load(settings))
    if _is_checked(known := Scaffold(scaffold.root), first.settings, nodes):
        return known
    keys = _keys(scaffold, first.settings)
    if not model.variables:
        written = with_cases_beside(settings, spec).cases
        keys["cases"] = scaffold.relative(written) if written else AUTO
        first = first._replace(settings=replace(first.settings, auto=not written))
    evidence = _gather(first)
    node_set = None if nodes is None else read_nodes(nodes, evidence)
    if node_set and not first.config:  # in a config of our making, the fault may be a guess
        node_set.require_finite_set()
    if bound := first_bound(evidence):
        keys["max-states"] = bound
        scaffold.notices.append(
            f"the model is large or infinite, so the suite has the bound max-states = {bound};"
            " remove it once the constants or a CONSTRAINT keep the model small"
        )
    plan = _plan(evidence, node_set)
    driver = next((stub.name for stub in plan.stubs if stub.kind == "driver"), None)
    # The ending keeps `Queue.tla` from hiding Python's own `queue`.
    stubs = scaffold.root / f"{python_name(name)}_{'driver' if driver else 'impl'}.py"
    scaffold.add_file(stubs, updated(None, plan).content)
    scaffold.add_suite(name, keys | {"impl": stubs.name + (f":{driver}" if driver else "")})
    if driver and (cases := evidence.model.settings.cases) and cases != first.settings.spec:
        operators = _keys(scaffold, with_cases_beside(first.settings, first.settings.spec))
        operators |= {"cases": scaffold.relative(cases), "impl": stubs.name}
        scaffold.add_suite(_unused(f"{name}_operators", scaffold), operators)
    scaffold.add_tests(name, scaffold.added_suites)
    scaffold.notices += evidence.notices
    if node_set is None:
        scaffold.notices += _opened_calls(evidence)
    if scaffold.next_steps or stubs in scaffold.kept:
        words = [first.settings.spec.as_posix(), "-o", stubs.as_posix()]
        command = shlex.join(["tlaconform", "stubs", *words])
        scaffold.next_steps.append(f"bring the stubs up to date: {command}")
    scaffold.next_steps += [
        f"replace each `raise NotImplementedError` in {stubs}",
        f"run `tlaconform check {' '.join(scaffold.added_suites)}`, or `pytest`",
    ]
    return scaffold


def _unused(name: str, scaffold: Scaffold) -> str:
    taken = {suite.name for suite in scaffold.suites}
    names = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def _is_checked(scaffold: Scaffold, settings: Settings, nodes: str | None) -> bool:
    """Whether a suite has this spec, and the config if one is named. The scaffold then says so."""
    for suite in scaffold.suites:
        if (own := suite.settings) and own.spec.resolve() == settings.spec.resolve():
            config = own.config or own.spec.with_suffix(".cfg")
            if settings.config is None or settings.config.resolve() == config.resolve():
                scaffold.notices.append(
                    f"the suite {suite.name} already checks this spec, and is left as it is"
                )
                if nodes is not None:
                    scaffold.notices.append(
                        "--nodes is not used; for nodes, give the suite's driver `nodes` and `node`"
                    )
                scaffold.next_steps.append(f"run `tlaconform check {suite.name}`")
                return True
    return False


def _keys(scaffold: Scaffold, settings: Settings) -> dict[str, object]:
    """The keys of a suite with these settings."""
    config, timeout = settings.config, settings.timeout
    keys = {
        "spec": scaffold.relative(settings.spec),
        "config": config and scaffold.relative(config),
        "library": [*map(scaffold.relative, settings.libraries)],
        "jar": settings.jar and scaffold.relative(settings.jar),
        "actions": [*settings.actions],
        "choices": [*settings.choices],
        "timeout": int(timeout) if timeout and timeout.is_integer() else timeout,
    }
    return {key: value for key, value in keys.items() if value}


def _gather(first: FirstModel) -> Evidence:
    """Ask TLC as if the files that are yet to be written were there."""
    machine = replace(first.settings, modules=first.modules)
    real = machine.spec.with_suffix(".cfg")
    with config_file(first.config, real.name) as config:
        machine = replace(machine, config=config) if first.config else machine
        operators = with_cases_beside(machine, machine.spec)
        evidence = gather(operators, machine, limit=first_limit(machine))
    evidence.failures = [failure.replace(str(config), str(real)) for failure in evidence.failures]
    return evidence


def _opened_calls(evidence: Evidence) -> list[str]:
    """A notice for each definition that looks like a call, as `Receive(m)`, and gets no method."""
    sites = evidence.machine.sites if evidence.machine else []
    listed: dict[str, set[str]] = {}
    for site in sites:
        for frame, _ in site.frames[: site.position]:
            if frame.params not in ((), ("self",)):
                listed.setdefault(frame.name, set()).add(site.action.name)
    # Of two names for one list, as an instance's substitution gives, the later is its own.
    names = [*{frozenset(value): name for name, value in listed.items() if len(value) > 1}.values()]
    return [
        f"{name} only lists other actions, so each of those has a method; for one method in their"
        f' place, give the suite actions = ["{name}"]'
        for name in names[:_NOTICES_OF_A_KIND]
    ]


def _plan(evidence: Evidence, nodes: NodeSet | None) -> StubPlan:
    """Constants hold TLC's own values, so a project that compared nothing else would pass."""
    model = evidence.model
    has_cases = model.settings.cases != model.settings.spec
    compared = (
        subject.cases if has_cases else subject.name.isidentifier()
        for subject in CasesModule(model).subjects
        if subject.params
    )
    plan = plan_stubs(evidence, values=bool(model.variables) or any(compared), nodes=nodes)
    if not plan.stubs:
        raise TlaconformError(
            "the module has neither variables nor operators, so there is nothing to implement",
            location=Location(str(model.settings.spec)),
            fix="name the module that has them",
        )
    return plan
