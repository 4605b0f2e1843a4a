"""Starting a project from a spec."""

from __future__ import annotations

import shlex
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.cases import SUFFIX, Coverage
from tlaconform.explore.settings import Settings
from tlaconform.replay.suite import find_project
from tlaconform.stubs.evidence import Evidence, at_hand, config_file, gather, load
from tlaconform.stubs.plan import Plan, plan_stubs
from tlaconform.stubs.scaffold import Scaffold
from tlaconform.stubs.skeletons import cases_skeleton, config_skeleton
from tlaconform.stubs.update import updated
from tlaconform.values.names import python_name

_FIRST_BOUND = 20_000


def start_project(spec: Path) -> Scaffold:
    """What is missing for `check` and `pytest` to run on the spec. Nothing is written yet."""
    project = find_project()
    is_ours = project and spec.resolve().is_relative_to(project.parent.resolve())
    scaffold = Scaffold(project.parent if project and is_ours else Path())
    for suite in scaffold.suites:
        if suite.settings and suite.settings.spec.resolve() == spec.resolve():
            scaffold.notices.append(f"the suite {suite.name} already checks this spec")
            scaffold.next_steps.append(f"run `tlaconform check {suite.name}`")
            return scaffold
    name = _unused(python_name(spec.stem).strip("_"), scaffold)
    keys: dict[str, object] = {"spec": scaffold.relative(spec)}
    evidence = _complete_model(scaffold, spec, keys)
    plan = _plan(evidence)
    driver = next((each.name for each in plan.pieces if each.kind == "driver"), None)
    # The ending keeps `Queue.tla` from hiding Python's own `queue`.
    stubs = scaffold.root / f"{python_name(name)}_{'driver' if driver else 'impl'}.py"
    scaffold.add_file(stubs, updated(None, plan).content)
    scaffold.add_suite(name, keys | {"impl": stubs.name + (f":{driver}" if driver else "")})
    if driver and (cases := evidence.model.settings.cases) and cases.stem != spec.stem:
        operators = {"spec": keys["spec"], "cases": scaffold.relative(cases), "impl": stubs.name}
        scaffold.add_suite(_unused(f"{name}_operators", scaffold), operators)
    scaffold.add_tests(name, scaffold.added_suites)
    scaffold.notices += evidence.notices
    if scaffold.next_steps or stubs in scaffold.kept:
        command = shlex.join(["tlaconform", "stubs", spec.as_posix(), "-o", stubs.as_posix()])
        scaffold.next_steps.append(f"bring the stubs up to date: {command}")
    scaffold.next_steps += [
        f"replace each `raise NotImplementedError` in {stubs}",
        f"run `tlaconform check {' '.join(scaffold.added_suites)}`, or `pytest`",
    ]
    return scaffold


def _unused(name: str, scaffold: Scaffold) -> str:
    taken = {suite.name for suite in scaffold.suites}
    names = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(each for each in names if each not in taken)


def _complete_model(scaffold: Scaffold, spec: Path, keys: dict[str, object]) -> Evidence:
    """Add the config and the cases that are missing, and ask TLC as if they were there."""
    operators, machine = at_hand(spec)
    model = load(operators)
    cases = spec.with_name(f"{spec.stem}{SUFFIX}.tla")
    config = spec.with_suffix(".cfg")
    has_config = config.is_file() or (not model.variables and cases.with_suffix(".cfg").is_file())
    skeleton = "" if has_config else config_skeleton(load(machine) if model.variables else model)
    if skeleton:
        scaffold.add_file(config, skeleton)
        scaffold.next_steps.append(f"go through the guesses in {config}")
    if not model.variables:
        keys["cases"] = scaffold.relative(cases)
        scaffold.add_file(cases, cases_skeleton(model))
        scaffold.next_steps += [f"list the arguments to try in {cases}"] * (cases in scaffold.files)
    evidence = _gather(operators, machine, skeleton)
    if skeleton and evidence.graph and evidence.graph.origin.extent != "complete":
        keys["max-states"] = _FIRST_BOUND
        scaffold.notices.append(
            "the model may be infinite, so the suite has max-states; remove that once it is finite"
        )
    return evidence


def _gather(operators: Settings, machine: Settings, skeleton: str) -> Evidence:
    if not skeleton:
        return gather(operators, machine)
    real = machine.spec.with_suffix(".cfg")
    with config_file(skeleton, real.name) as config:
        has_own = operators.cases and operators.cases.with_suffix(".cfg").is_file()
        operators = operators if has_own else replace(operators, config=config)
        evidence = gather(operators, replace(machine, config=config))
    evidence.failures = [each.replace(str(config), str(real)) for each in evidence.failures]
    return evidence


def _plan(evidence: Evidence) -> Plan:
    """Constants hold TLC's own values, so a project that compared nothing else would pass."""
    model = evidence.model
    has_cases = model.settings.cases != model.settings.spec
    compared = (
        each.cases if has_cases else each.name.isidentifier()
        for each in Coverage(model).subjects
        if each.params
    )
    plan = plan_stubs(evidence, values=bool(model.variables) or any(compared))
    if not plan.pieces:
        raise TlaconformError(
            "the module has neither variables nor operators, so there is nothing to implement",
            location=Location(str(model.settings.spec)),
            fix="name the module that has them",
        )
    return plan
