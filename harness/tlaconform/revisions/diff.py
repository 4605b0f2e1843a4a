"""Comparing two revisions of a module: their trees, and their behaviour in the suites."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.project.inputs import by_name, require_libraries, search_with
from tlaconform.project.pluscal import with_translations
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite, find_project, read_suites
from tlaconform.revisions.changes import ChangeSet
from tlaconform.revisions.inventory import Inventory
from tlaconform.revisions.results import Comparison, Diff
from tlaconform.revisions.revisit import by_convention, to_revisit
from tlaconform.revisions.runs import ComparedSuite, compare_runs, run_model
from tlaconform.revisions.sides import DiffSide
from tlaconform.revisions.sources import load_modules, missing_imports
from tlaconform.revisions.trees import NotInGit
from tlaconform.revisions.verdicts import judge_changes
from tlaconform.revisions.witnesses import Revisions, add_witnesses, revisions_of, search
from tlaconform.syntax.modules import Spec
from tlaconform.syntax.names import root_scope
from tlaconform.tlc.locate import find_tlc

Adjust = Callable[[Settings], Settings]
"""Applies the command's options to a model's settings."""


def diff_modules(old_word: str, new_word: str, adjust: Adjust = lambda each: each) -> Diff:
    """Compare two modules in the suites that read them, or in the config or cases of an option."""
    diff = Diff(old=old_word, new=new_word)
    with ExitStack() as stack:
        sides = DiffSide(old_word, stack), DiffSide(new_word, stack)
        given = adjust(Settings(spec=sides[1].path))
        suites: list[Suite]
        if given.auto:
            name, suites = "", []
        elif given.config or given.cases:
            name, suites = _own_suite(sides, given)
        else:
            name, suites = _covering_suites(sides, adjust, diff)
        specs = _load(sides, given, suites, diff)
        old, new = (Inventory(root_scope(each)) for each in specs)
        changes = ChangeSet(old, new, root=name)
        all_compared = [_compare_suite(suite, sides, specs, name, changes) for suite in suites]
        bare = [] if suites else [_without_suite(sides, specs, given, changes)]
        if bare and changes.has_other_choice_order and not changes.pairs:
            all_compared, bare = [_compare_orders(bare[0], stack)], []
        summarise(diff, [changes], all_compared, bare)
        for side in sides:
            if side.checkout:
                side.checkout.rename_in(diff)
    return diff


def summarise(
    diff: Diff,
    changes: list[ChangeSet],
    all_compared: list[ComparedSuite],
    bare: Sequence[Revisions] = (),
) -> None:
    """`bare` has the revisions of a module that no suite covers."""
    diff.changes = judge_changes(changes, all_compared)
    searches = add_witnesses(diff, [*bare, *filter(None, map(revisions_of, all_compared))])
    diff.affected = sorted({pair.name for each in changes for pair in each.affected})
    shifted = dict.fromkeys(p.name for each in changes for p in each.pairs if p.has_shifted)
    diff.notices += (
        f"{name} reads the same, but a name or a selector in it now stands for something else"
        for name in shifted
    )
    diff.comparisons = [compared.comparison for compared in (*all_compared, *searches)]
    revisit = [each for compared in all_compared for each in to_revisit(compared)]
    revisit += [each for revisions in bare for each in by_convention(revisions.changes)]
    differing = {name for each in searches for name in each.differing}
    diff.revisit = [replace(e, behaviour="differs") if e.name in differing else e for e in revisit]


def _without_suite(
    sides: tuple[DiffSide, DiffSide], specs: list[Spec], given: Settings, changes: ChangeSet
) -> Revisions:
    """Each revision as a spec of its own, with the config beside either if there is one."""
    name = sides[1].name
    spec = sides[1].path.with_name(f"{name}.tla")
    beside = (e.with_suffix(".cfg") for e in (sides[1].path, spec, sides[0].path))
    config = given.config or next(filter(Path.is_file, beside), None)
    settings = replace(given, spec=spec, cases=None, config=config)
    old, new = (_at_revision(settings, *each, name) for each in zip(sides, specs, strict=True))
    return Revisions(Suite(name=name, settings=None, impl=""), changes, old, new)


def _compare_orders(revisions: Revisions, stack: ExitStack) -> ComparedSuite:
    """For revisions that differ only in the order of their strings, and that no suite covers."""
    changes, config = revisions.changes, revisions.new.config
    compared = None
    if not any(item.kind == "variable" for item in changes.new.items.values()):
        compared = search(revisions, changes.order_followers, stack)
    elif config:
        runs = run_model(revisions.old), run_model(revisions.new)
        suite = replace(revisions.suite, name=config.name)
        compared = ComparedSuite(suite, changes, compare_runs(*runs), *runs)
    compared = compared or ComparedSuite(revisions.suite, changes, Comparison())
    comparison = compared.comparison
    doubt = "TLC reads the strings in another order, so CHOOSE may pick otherwise"
    if comparison.alike or comparison.witnesses or comparison.errors:
        comparison.notices.append(doubt)
    else:
        fix = "name a model with --config, or cases with --cases, and TLC tells whether it does"
        comparison.errors.append(TlaconformError(doubt, fix=fix))
    return compared


def _own_suite(sides: tuple[DiffSide, DiffSide], given: Settings) -> tuple[str, list[Suite]]:
    old, new = sides
    name = new.name
    if given.cases:
        modules = (*given.modules, old.source, new.source)
        known = load_modules(replace(given, modules=modules)).modules
        name = old.name if name not in known and old.name in known else name
    settings = replace(given, spec=new.path.with_name(f"{name}.tla"))
    file = given.cases or given.config or Path()
    return name, [Suite(name=file.name, settings=settings, impl="")]


def _covering_suites(
    sides: tuple[DiffSide, DiffSide], adjust: Adjust, diff: Diff
) -> tuple[str, list[Suite]]:
    """The suites that read one of the files, or else those that read a module of their name."""
    projects = (find_project(each) for each in (Path(), sides[1].path.parent, sides[0].path.parent))
    paths = {side.path.resolve() for side in sides}
    readers: dict[str, list[Suite]] = {}
    namesakes: dict[str, list[Suite]] = {}
    suites = (s for p in {p.resolve(): p for p in projects if p}.values() for s in read_suites(p))
    for suite in suites:
        if suite.settings is None or not suite.lists_its_model:
            continue
        settings = adjust(suite.settings)
        # The working tree's own text may be missing or half edited, and is not what is compared.
        modules = (*settings.modules, *(side.source for side in sides))
        try:
            spec = load_modules(replace(settings, modules=modules))
        except TlaconformError as error:
            diff.notices.append(f"the suite {suite.name} is left out: {error.headline}")
            continue
        for name in dict.fromkeys(side.name for side in sides if side.name in spec.modules):
            file = _file_of(name, settings)
            if file in paths:
                readers.setdefault(name, []).append(replace(suite, settings=settings))
            elif len(paths) > 1 or file is None:
                namesakes.setdefault(name, []).append(replace(suite, settings=settings))
    for group in readers, namesakes:
        for side in reversed(sides):
            if side.name in group:
                return side.name, group[side.name]
    return "", []


def _file_of(name: str, settings: Settings) -> Path | None:
    given = (each for each in settings.modules if isinstance(each, Path) and each.stem == name)
    files = [*given, *(each / f"{name}.tla" for each in settings.folders)]
    return next((file.resolve() for file in files if file.is_file()), None)


def _load(
    sides: tuple[DiffSide, DiffSide], given: Settings, suites: list[Suite], diff: Diff
) -> list[Spec]:
    require_libraries(given.libraries)
    tlc = find_tlc(given.jar)
    search = replace(search_with(tlc), replacements=by_name(given.modules))
    folders = [each for suite in suites if suite.settings for each in suite.settings.folders]
    loaders = (partial(side.load, folders=[*given.libraries, *folders]) for side in sides)
    old, new = (with_translations(load(search), load, search, tlc) for load in loaders)
    for side, spec, other in (sides[0], old, new), (sides[1], new, old):
        if side.checkout:
            side.checkout.require_imports(spec, other)
        for name, location in missing_imports(spec):
            if name in other.modules:
                raise TlaconformError(
                    f"cannot find the module {name}, which the other revision has",
                    location=location,
                    fix=f"put {name}.tla beside this file, or name its folder with --library",
                )
            notice = f"the module {name} is not compared: name its folder or jar with --library"
            if notice not in diff.notices:
                diff.notices.append(notice)
    return [old, new]


def _compare_suite(
    suite: Suite, sides: tuple[DiffSide, DiffSide], specs: list[Spec], name: str, changes: ChangeSet
) -> ComparedSuite:
    """Both revisions run in today's model, or else each in the model of its own git revision."""
    settings = suite.settings
    if settings is None or not changes.may_behave_differently:
        return ComparedSuite(suite, changes, Comparison(untouched=True))
    runs, notices = [], []
    for side, spec in zip(sides, specs, strict=True):
        run = run_model(_at_revision(settings, side, spec, name))
        if run.error and side.checkout:
            retry = run
            with suppress(NotInGit):  # today's model is new, and its error stands
                settings_then = side.checkout.settings(settings)
                retry = run_model(_at_revision(settings_then, side, spec, name))
            if retry.error is None:
                run = retry
                notices.append(
                    f"{side.word} fails in today's model, so it ran in that of its own revision"
                )
        runs.append(run)
    comparison = compare_runs(*runs)
    comparison.notices += notices
    return ComparedSuite(suite, changes, comparison, *runs)


def _at_revision(settings: Settings, side: DiffSide, spec: Spec, name: str) -> Settings:
    root = spec.root.source
    imported = (m.source for m in spec.modules.values() if not m.standard and m.source != root)
    return replace(settings, modules=(*imported, *settings.modules, side.renamed(name)))
