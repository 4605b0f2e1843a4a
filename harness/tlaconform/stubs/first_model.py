"""The model that a new suite starts with: one that is there already, or else a guess."""

from __future__ import annotations

import os
from copy import copy
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

from tlaconform.errors import TlaconformError
from tlaconform.explore.states import explore_states
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.stubs.assumptions import meet_assumptions
from tlaconform.stubs.discovery import Repository, fits
from tlaconform.stubs.drafts import ModelDraft
from tlaconform.stubs.evidence import SAMPLED_STATES, Evidence
from tlaconform.stubs.sample import Limit, is_timeout
from tlaconform.stubs.scaffold import Scaffold
from tlaconform.stubs.skeletons import add_guesses, define_structures
from tlaconform.stubs.toolbox import ToolboxModel
from tlaconform.syntax.source import Source

FIRST_BOUND = 20_000

_BOUND_OF_A_SLOW_MODEL = 100
_SECONDS_TO_MEASURE = 10.0
_OTHERS_NAMED = 3


class FirstModel(NamedTuple):
    settings: Settings
    """As the suite will have them, once the scaffold's files are written."""
    config: str = ""
    """The text of the config, if it is yet to be written."""
    modules: tuple[Source, ...] = ()
    """The modules that are yet to be written."""


def find_model(scaffold: Scaffold, settings: Settings, model: Model) -> FirstModel:
    """Find a model in the repository for a spec that has no config, or else guess one."""
    repository = Repository(model, settings, scaffold.root)
    if found := [*islice(repository.models(), _OTHERS_NAMED + 1)]:
        best, *others = found
        with_module = f", with {best.spec}" if best.spec != settings.spec else ""
        notice = f"the suite uses the config {best.config}{with_module}"
        if names := dict.fromkeys(str(e.config) for e in others if e.config != best.config):
            notice += f"; {', '.join(names)} would fit too"
        scaffold.notices.append(notice)
        return FirstModel(best)
    draft = guessed_draft(model, _from_toolbox(scaffold, repository, model))
    # A cases module extends the spec itself, and not a model of it.
    if model.variables and draft.unknown:
        define_structures(model, draft)
    if not (draft.entries or draft.unknown or model.variables):
        return FirstModel(settings)
    modules: tuple[Source, ...] = ()
    if draft.definitions:
        settings = replace(settings, spec=_unused_module(settings.spec))
        modules = (Source(str(settings.spec), draft.module_text(settings.spec.stem)),)
        scaffold.add_file(settings.spec, modules[0].text)
    text = draft.config_text(has_variables=bool(model.variables))
    file = settings.spec.with_suffix(".cfg")
    scaffold.add_file(file, text)
    if draft.unknown:
        scaffold.next_steps.append(f"give a value to {', '.join(draft.unknown)}, as {file} says")
    if draft.guesses or not draft.origin:
        scaffold.next_steps.append(f"go through the guesses in {file}")
    return FirstModel(settings, text, modules)


def guessed_draft(model: Model, start: ModelDraft | None = None) -> ModelDraft:
    """A model with a guess for each constant that has no value yet."""
    draft = start or ModelDraft(model.settings.spec.stem, set(model.scope.names))
    add_guesses(model, draft)
    meet_assumptions(model, draft)
    return draft


def model_of_config(scaffold: Scaffold, settings: Settings, model: Model) -> FirstModel:
    """The model for a config that the user names. It may be that of an `MC` module of the spec."""
    if settings.config is None or fits(model, strictly=False):
        return FirstModel(settings)
    repository = Repository(model, settings, scaffold.root)
    if found := next(repository.models([settings.config.resolve()]), None):
        notice = f"{settings.config} is a config of {found.spec}, so the suite has that"
        scaffold.notices.append(notice)
    return FirstModel(found or settings)


def first_limit(settings: Settings) -> Limit:
    return Limit(FIRST_BOUND, min(settings.timeout or _SECONDS_TO_MEASURE, _SECONDS_TO_MEASURE))


def first_bound(evidence: Evidence) -> int | None:
    """How many states a suite should explore; None if TLC gets through the whole model.

    A large model gets `FIRST_BOUND`. One in which TLC is slow gets only as many states as it found
    in time. If the search for the sample could not tell the size, a whole one does.
    """
    if evidence.ran_out_of_time:
        return _BOUND_OF_A_SLOW_MODEL
    sample = evidence.graph
    if not (sample and evidence.machine) or len(sample.explored_states) < SAMPLED_STATES:
        return None
    if evidence.size != "unknown":
        return {"small": None, "large": FIRST_BOUND, "slow": SAMPLED_STATES}[evidence.size]
    model = copy(evidence.machine.model)
    timeout = first_limit(model.settings).seconds
    model.settings = replace(model.settings, max_states=FIRST_BOUND + 1, timeout=timeout)
    try:
        graph = explore_states(model, refusals=False)
    except TlaconformError as error:
        if not is_timeout(error):
            evidence.failures.append(f"TLC could not explore more of the model: {error}")
        return SAMPLED_STATES
    return FIRST_BOUND if len(graph.explored_states) > FIRST_BOUND else None


def _from_toolbox(scaffold: Scaffold, repository: Repository, model: Model) -> ModelDraft | None:
    name = model.settings.spec.stem
    for file in repository.launches:
        try:
            if (launch := ToolboxModel(file)).spec != name:
                continue
            draft = launch.draft(model)
        except TlaconformError as error:
            if file.name.startswith(f"{name}___"):
                scaffold.notices.append(f"the Toolbox model {file} is left aside: {error}")
            continue
        if model.variables or not draft.definitions:
            scaffold.notices.append(f"the config is made from the Toolbox model {file}")
            return draft
    return None


def _unused_module(spec: Path) -> Path:
    stems = chain([f"MC{spec.stem}"], (f"MC{spec.stem}{number}" for number in count(2)))
    files = map(spec.with_stem, stems)
    return next(e for e in files if not any(map(os.path.lexists, (e, e.with_suffix(".cfg")))))
