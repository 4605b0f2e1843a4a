"""Searching generated cases for a witness of the changes that no suite's cases reach."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from tlaconform.errors import TlaconformError
from tlaconform.generation.domains import DomainError
from tlaconform.generation.rivals import cases_for_both, comparable
from tlaconform.project.model import Model
from tlaconform.project.settings import AUTO, Settings
from tlaconform.project.suite import Suite
from tlaconform.revisions.changes import ChangeSet, ItemPair
from tlaconform.revisions.results import Comparison, Diff, SpecChange
from tlaconform.revisions.runs import ComparedSuite, compare_runs, run_model
from tlaconform.revisions.subjects import Subjects
from tlaconform.revisions.verdicts import judge_changes
from tlaconform.statespace.origin import Origin
from tlaconform.stubs.evidence import config_file
from tlaconform.stubs.first_model import guessed_draft
from tlaconform.stubs.formulas import unassigned
from tlaconform.traces.evaluation import Evaluation

SEARCH = "generated cases"
"""What reports call a search, in the place of a suite's name."""
_USERS_SEARCHED = 4
"""A definition that takes no cases itself is tried through so many of the operators that use it."""


class Revisions(NamedTuple):
    """Two revisions of a model, and the changes between them."""

    suite: Suite
    """Where no suite covers the module, it has no settings."""
    changes: ChangeSet
    old: Settings
    new: Settings


def revisions_of(compared: ComparedSuite) -> Revisions | None:
    """None unless the suite has run both revisions."""
    old, new = compared.old, compared.new
    if not (compared.changes and old.subjects and new.subjects and old.behaviour and new.behaviour):
        return None
    settings = old.subjects.model.settings, new.subjects.model.settings
    return Revisions(compared.suite, compared.changes, *settings)


def add_witnesses(diff: Diff, all_revisions: Sequence[Revisions]) -> list[ComparedSuite]:
    """Search for each open change in the first model that can try it, and amend its verdict."""
    searches = []
    positions = {_identity(each): at for at, each in enumerate(diff.changes)}
    for revisions in sorted(all_revisions, key=lambda each: not each.new.cases):
        unsearched = [e for e in revisions.changes.pairs if _identity(e.change()) in positions]
        changes = {pair: diff.changes[positions[_identity(pair.change())]] for pair in unsearched}
        pairs = [pair for pair, change in changes.items() if _is_open(change, revisions)]
        with ExitStack() as stack:
            if not pairs or (found := search(revisions, pairs, stack)) is None:
                continue
            searches.append(found)
            verdicts = {_identity(e): e for e in judge_changes([revisions.changes], [found])}
        for key in (_identity(changes[pair]) for pair in pairs):
            if verdicts[key].behaviour and (at := positions.pop(key, None)) is not None:
                diff.changes[at] = _amended(diff.changes[at], verdicts[key])
    return searches


def _identity(change: SpecChange) -> object:
    return replace(change, behaviour=None, reason="")


def _is_open(change: SpecChange, revisions: Revisions) -> bool:
    """Whether no case has put the change to the test, or the suite asks for generated cases."""
    if change.status != "changed" or change.kind == "theorem" or change.behaviour == "differs":
        return False
    is_untested = change.behaviour == "unreached" or not revisions.suite.settings
    return is_untested or revisions.new.generates


def _amended(change: SpecChange, searched: SpecChange) -> SpecChange:
    """A suite's own cases count for more than generated ones that show no difference."""
    if searched.behaviour == "differs" or change.behaviour is None:
        return searched
    if change.behaviour == "unreached":
        return replace(change, reason=f"and {searched.reason}")
    return change


def search(
    revisions: Revisions, pairs: Sequence[ItemPair], stack: ExitStack
) -> ComparedSuite | None:
    """None if no operator depends on these changes. A search that fails has only a notice.

    A config that had to be guessed lasts as long as the `stack`.
    """
    suite = replace(revisions.suite, name=SEARCH)
    notices: list[str] = []
    try:
        old, new = (Model(each.with_cases(AUTO)) for each in (revisions.old, revisions.new))
        if not (names := _operators_behind(old, new, pairs)):
            return None
        if unassigned(old) or unassigned(new):
            old, new = _with_guessed_constants(old, new, stack, notices)
        cases = Evaluation(Origin("", ""), {}, cases_for_both(old, new, names))
        runs = [run_model(each.settings, cases) for each in (old, new)]
        if error := runs[0].error or runs[1].error:
            raise error
    except DomainError:
        raise
    except TlaconformError as error:
        notices.append(f"no witness was searched for: {error.headline}")
        return ComparedSuite(suite, revisions.changes, Comparison(is_search=True, notices=notices))
    comparison = compare_runs(*runs)
    comparison.is_search, comparison.extent = True, "sampled"
    for name in names:
        if name not in comparison.alike and all(name != e.subject for e in comparison.witnesses):
            notices.append(f"no generated case of {name} is defined in both; --domain may help")
    comparison.notices += notices
    return ComparedSuite(suite, revisions.changes, comparison, *runs)


def _operators_behind(old: Model, new: Model, pairs: Sequence[ItemPair]) -> list[str]:
    """For each change the operator itself, or else the smallest of those that use it."""
    subjects = Subjects(new)
    both = {name: bool(pair[1].params) for name, pair in comparable(old, new).items()}
    return [*dict.fromkeys(name for pair in pairs for name in _nearest(pair, subjects, both))]


def _nearest(pair: ItemPair, subjects: Subjects, has_params: dict[str, bool]) -> Iterator[str]:
    users = [name for name in has_params if pair.keys & subjects.needs[name]]
    own = [name for name in users if subjects.own[name] in pair.keys]
    yield from own
    if not any(has_params[name] for name in own):
        with_params = (name for name in users if has_params[name] or not own)
        yield from sorted(with_params, key=lambda name: len(subjects.needs[name]))[:_USERS_SEARCHED]


def _with_guessed_constants(
    old: Model, new: Model, stack: ExitStack, notices: list[str]
) -> tuple[Model, Model]:
    draft = guessed_draft(new)
    if draft.unknown or draft.definitions:
        names = ", ".join(each.param.name for each in unassigned(new))
        raise TlaconformError(f"no config gives values to {names}; name one with --config")
    notices.append(f"the constants are guessed: {', '.join(draft.entries)}")
    text = draft.config_text(has_variables=bool(new.variables))
    config = stack.enter_context(config_file(text, "guessed.cfg"))
    return Model(replace(old.settings, config=config)), Model(replace(new.settings, config=config))
