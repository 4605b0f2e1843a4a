"""Every suite as it was at a git revision and as it is now, and the code against the new one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tlaconform.checking.check import Options, check_against, check_behaviour, check_suite
from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.explore.states import explore_states
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import PROJECT_FILE, Suite, read_suites
from tlaconform.revisions.changes import ChangeSet
from tlaconform.revisions.diff import Adjust, summarise
from tlaconform.revisions.git import Checkout, checked_out
from tlaconform.revisions.inventory import Inventory
from tlaconform.revisions.recorded import staleness
from tlaconform.revisions.replaying import check_trace
from tlaconform.revisions.results import Comparison, Diff, Regression
from tlaconform.revisions.runs import ComparedSuite, ModelRun, compare_runs, run_model
from tlaconform.revisions.sources import load_modules, moved
from tlaconform.revisions.subjects import Subjects
from tlaconform.revisions.trees import NotInGit
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour, load_trace, operators_in, read_trace_text
from tlaconform.validation.logs import check_logs


def regress(base: str, suites: list[Suite], adjust: Adjust, options: Options) -> Regression:
    """Compare today's suites with those at `base`. A `--module` is part of the new revision."""
    diff = Diff(old=base, new="the working tree")
    regression = Regression(diff=diff, results=[])
    project, all_compared = suites[0].root / PROJECT_FILE, []
    with checked_out(base, project) as checkout:
        before = _suites_then(checkout, project, diff)
        regression.removed_suites = sorted(before.keys() - {s.name for s in read_suites(project)})
        for suite in suites:
            if is_new := suite.name not in before:
                regression.new_suites.append(suite.name)
            compared = _compare_suite(suite, before.get(suite.name), checkout, adjust)
            result = _check(compared.suite, options)
            caused = [*result.mismatches] if is_new else _caused(compared, result, options)
            result.mismatches.sort(key=lambda each: each not in caused)
            regression.caused[suite.name] = caused
            regression.results.append(result)
            all_compared.append(compared)
            if result.interrupted:
                raise KeyboardInterrupt
        explored = [each for each in all_compared if each.suite.lists_its_model]
        summarise(diff, [each.changes for each in all_compared if each.changes], explored)
        checkout.rename_in(diff)
    regression.results.sort(key=lambda each: not regression.caused[each.name])
    return regression


def _check(suite: Suite, options: Options) -> SuiteResult:
    if suite.logs:
        return check_logs(suite, options)
    if suite.trace and suite.settings is None:
        return check_trace(suite, suite.trace, options)
    result = check_suite(suite, options)
    if suite.trace and suite.trace.is_file():
        with suppress(TlaconformError):  # `replay` says what is wrong with a trace
            recorded = load_trace(str(suite.trace), read_trace_text(suite.trace))
            if stale := staleness(recorded, suite.trace, suite):  # the verdict does not rest on it
                result.notices.append(f"{stale.headline}; {stale.fix}")
    return result


def _suites_then(checkout: Checkout, project: Path, diff: Diff) -> dict[str, Settings | None]:
    """The settings of the suites at that revision, with their paths in the working tree."""
    if (file := checkout.file(project)) is None:
        return {}
    try:
        suites = read_suites(file)
    except TlaconformError as error:
        diff.notices.append(f"every suite counts as new: {error.headline}")
        return {}

    def here(path: Path) -> Path:
        inside = path.is_relative_to(file.parent)
        return project.parent / path.relative_to(file.parent) if inside else path

    return {each.name: each.settings and moved(each.settings, here, here) for each in suites}


def _compare_suite(
    suite: Suite, then: Settings | None, checkout: Checkout, adjust: Adjust
) -> ComparedSuite:
    if suite.settings is None:
        notice = "it has only a recorded trace, so there is no spec to compare"
        return ComparedSuite(suite, None, Comparison(notices=[notice]))
    today, new = suite.settings, adjust(suite.settings)
    suite = replace(suite, settings=new)
    try:
        old = checkout.settings(then) if then else _with_old_modules(today, checkout)
        old = replace(adjust(old), modules=old.modules, jar=new.jar)
        checkout.require_imports(load_modules(old), load_modules(new))
        models = Model(old), Model(new)
    except NotInGit:
        raise
    except TlaconformError as error:
        return ComparedSuite(suite, None, Comparison(errors=[error]))
    before, after = (Inventory(each.scope, each.config, each.in_effect) for each in models)
    changes = ChangeSet(before, after)
    if not changes.may_behave_differently and _beside_text(models[0]) == _beside_text(models[1]):
        gaps = [] if then else [*_new_files(models[1], checkout)]
        if after.meanings.reads_outside:
            gaps.append("the spec reads files or the environment, whose changes are not known")
        return ComparedSuite(suite, changes, Comparison(notices=gaps, untouched=not gaps))
    if not suite.lists_its_model:
        return ComparedSuite(suite, changes, Comparison(), ModelRun(Subjects(models[0])))
    runs = run_model(old), run_model(new)
    comparison = compare_runs(*runs)
    if new.cases and comparison.unmatched and not comparison.errors:
        comparison = compare_runs(_on_new_cases(runs[0], new), runs[1])
    return ComparedSuite(suite, changes, comparison, *runs)


def _new_files(model: Model, checkout: Checkout) -> Iterator[str]:
    """A notice for each module of a new suite that has nothing to be compared with."""
    for module in model.modules:
        file = Path(module.source.name)
        if file.is_file() and not model.is_in_library(module) and not checkout.file(file):
            yield f"git has no {file} at {checkout.revision}, so that is not compared"


def _beside_text(model: Model) -> object:
    """What else decides TLC's results."""
    settings = model.settings
    return (
        settings.sampling,
        settings.actions,
        settings.choices,
        bool(settings.cases),
        model.tools_digest,
    )


def _with_old_modules(settings: Settings, checkout: Checkout) -> Settings:
    """For a new suite: today's model, around those of its modules that were there before."""
    files = (Path(each.source.name) for each in load_modules(settings).modules.values())
    old = (checkout.file(file) for file in files if file.is_file())
    return replace(settings, modules=(*settings.modules, *filter(None, old)))


def _on_new_cases(old: ModelRun, new: Settings) -> ModelRun:
    """The old run, with the results of the old spec on the cases that have been added since."""
    if not (old.subjects and isinstance(old.behaviour, Evaluation)):
        return old
    model = old.subjects.model
    sources = [each.source for each in model.modules if each.source != model.spec.root.source]
    extra = run_model(replace(new, modules=tuple(sources))).behaviour
    if not isinstance(extra, Evaluation):
        return old
    more = {each.name: each.cases for each in extra.operators}
    operators = [
        replace(each, cases=(*more.get(each.name, ()), *each.cases))
        for each in old.behaviour.operators
    ]
    return replace(old, behaviour=replace(old.behaviour, operators=operators))


def _caused(compared: ComparedSuite, result: SuiteResult, options: Options) -> list[Mismatch]:
    """The mismatches that the same code does not have with the old revision."""
    if not result.mismatches or compared.comparison.untouched:
        return []
    if compared.suite.logs and compared.old.subjects:
        earlier = replace(compared.suite, settings=compared.old.subjects.model.settings)
        places = {each.location for each in check_logs(earlier, options).mismatches}
        return [each for each in result.mismatches if each.location not in places]
    if not compared.old.behaviour:
        return _touched(compared, result)
    bound, given = result.suite.settings, compared.suite.settings
    is_bound_anew = bound and given and given.with_steps_of(bound) != given
    if compared.old.subjects and (
        is_bound_anew or any(e.text for e in result.binding.declarations)
    ):
        settings = compared.old.subjects.model.settings
        settings = settings.with_steps_of(bound) if bound and is_bound_anew else settings
        old_graph = partial(_graph_with, settings)
        before = check_against(compared.suite, old_graph, options)
    else:
        before = check_behaviour(compared.suite, _on_same_cases(compared.old, result), options)
    if before.interrupted:
        raise KeyboardInterrupt
    if before.errors:  # such as a driver that already shows a new variable
        return _touched(compared, result)
    counts = {_failure_key(each): each.count for each in before.mismatches}
    return [
        each
        for each in result.mismatches
        if _failure_key(each) not in counts
        or (each.action in compared.differing and each.count > counts[_failure_key(each)])
    ]


def _on_same_cases(old: ModelRun, result: SuiteResult) -> Behaviour:
    """The old revision's behaviour, also on the generated cases and the states of a result."""
    assert old.behaviour is not None
    if not (old.subjects and any(each.added for each in operators_in(result.behaviour))):
        return old.behaviour
    return run_model(old.subjects.model.settings, result.behaviour).behaviour or old.behaviour


def _graph_with(settings: Settings, declarations: Declarations) -> Graph:
    return explore_states(Model(settings), refusals=True, declarations=declarations)


def _touched(compared: ComparedSuite, result: SuiteResult) -> list[Mismatch]:
    keys = compared.changes.keys if compared.changes else set()
    return [each for each in result.mismatches if keys & compared.needs.get(each.action, keys)]


def _failure_key(mismatch: Mismatch) -> object:
    return mismatch.kind, mismatch.action, frozenset(each.pattern for each in mismatch.differences)
