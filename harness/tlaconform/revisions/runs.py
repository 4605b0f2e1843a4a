"""Running TLC on two revisions of a model, either of which may fail."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.judging.mismatch import INIT
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.revisions.behaviours import compare_behaviours
from tlaconform.revisions.changes import ChangeSet, ItemPair
from tlaconform.revisions.inventory import Key
from tlaconform.revisions.results import Comparison, OtherWitness
from tlaconform.revisions.subjects import Subjects
from tlaconform.syntax.config import CHECK_KEYWORDS
from tlaconform.syntax.source import Source
from tlaconform.traces.format import Behaviour, operators_in

FAILURE = "the whole model"
"""The subject of a failure that is no violation of an invariant."""
_OF_THE_SPEC = ("invariant", "assumption", "assert", "overflow", "evaluation")
_STATES_PAST_A_VIOLATION = 10_000
"""A bound, because the violated invariant may be all that kept the model finite."""


@dataclass
class ModelRun:
    """What TLC made of one revision of a model: its behaviour, its error, or both."""

    subjects: Subjects | None = None
    """None if the model cannot be read."""
    behaviour: Behaviour | None = None
    """If an invariant is violated, this is the behaviour of the model without its invariants."""
    error: TlaconformError | None = None

    @property
    def is_faulty(self) -> bool:
        """Whether TLC could run, and the error is one of the spec."""
        return isinstance(self.error, TlcError) and self.error.failure.kind in _OF_THE_SPEC

    @property
    def violated(self) -> str | None:
        """The invariant or property that does not hold."""
        failure = self.error.failure if isinstance(self.error, TlcError) else None
        return failure.name if failure and failure.kind == "invariant" else None


def run_model(settings: Settings, like: Behaviour | None = None) -> ModelRun:
    """Operators get their written cases, and those that were added to them in `like`."""
    run = ModelRun()
    try:
        model = Model(settings)
        run.subjects = Subjects(model)
        run.behaviour = explore(model, others=operators_in(like))
    except TlaconformError as error:
        run.error = error
        if run.violated:
            bounded = replace(settings, max_states=settings.max_states or _STATES_PAST_A_VIOLATION)
            with suppress(TlaconformError):  # the violation is witness enough
                run.behaviour = explore(without_invariants(bounded))
    return run


def without_invariants(settings: Settings) -> Model:
    """The model without its invariants and properties."""
    model = Model(settings)
    config = model.config
    sections = {
        word: names for word, names in config.sections.items() if word not in CHECK_KEYWORDS
    }
    # The cache knows a config by its text.
    source = Source(config.source.name, f"{config.source.text}\n\\* without INVARIANT")
    model.config = replace(config, source=source, sections=sections)
    return model


def compare_runs(old: ModelRun, new: ModelRun) -> Comparison:
    """A fault of one revision alone is a difference. Any other failure is an error."""
    comparison = Comparison()
    if old.behaviour and new.behaviour:
        subjects = [run.subjects for run in (old, new) if run.subjects]
        viewed = any(each.model.config.names("VIEW") for each in subjects)
        comparison = compare_behaviours(old.behaviour, new.behaviour, viewed=viewed)
        _discount_random(comparison, {name for each in subjects for name in each.random})
    for run, other, age in (old, new, "old"), (new, old, "new"):
        if (error := run.error) is None:
            continue
        if run.is_faulty and other.error is None:
            where = f"at {error.location}" if error.location else ""
            witness = OtherWitness(
                subject=run.violated or FAILURE,
                message=f"in the {age} revision only, {error.message}",
                detail="\n".join(filter(None, [where, error.detail])),
            )
            comparison.witnesses.insert(0, witness)
        else:
            message = f"in the {age} revision, {error.message}"
            dated = TlaconformError(
                message, location=error.location, detail=error.detail, fix=error.fix
            )
            comparison.errors.append(dated)
    return comparison


def _discount_random(comparison: Comparison, random: set[str]) -> None:
    """Count a difference as unknown where TLC picks at random, as it may be chance."""
    for witness in [*comparison.witnesses]:
        if witness.subject in random and not isinstance(witness, OtherWitness):
            comparison.witnesses.remove(witness)
            known = comparison.unmatched.get(witness.subject, 0)
            comparison.unmatched[witness.subject] = known + witness.count
            comparison.notices.append(f"{witness.subject} may differ by chance alone")


@dataclass
class ComparedSuite:
    """One suite with its runs on both revisions, and the comparison of those runs."""

    suite: Suite
    changes: ChangeSet | None
    """None if a revision cannot be read."""
    comparison: Comparison
    old: ModelRun = field(default_factory=ModelRun)
    new: ModelRun = field(default_factory=ModelRun)

    def __post_init__(self) -> None:
        self.comparison.suite = self.suite.name

    @cached_property
    def subjects(self) -> list[Subjects]:
        return [run.subjects for run in (self.new, self.old) if run.subjects]

    @cached_property
    def needs(self) -> dict[str, set[Key]]:
        """What each subject depends on in either revision."""
        needs: dict[str, set[Key]] = {}
        for each in self.subjects:
            for name, keys in each.needs.items():
                needs.setdefault(name, set()).update(keys)
        return needs

    def is_settled(self, subject: str) -> bool:
        """Whether every case or transition of a subject that can be compared was compared.

        Once whole graphs differ, only one revision has some states, whatever this action does.
        """
        comparison = self.comparison
        if subject not in comparison.unmatched:
            return True
        are_whole = comparison.unit == "transition" and comparison.extent == "complete"
        return are_whole and bool(self.differing) and subject in comparison.alike

    def users_of(self, pair: ItemPair) -> list[str]:
        """The subjects that depend on an item in either revision."""
        return [name for name, keys in self.needs.items() if pair.keys & keys]

    def was_compared(self, subject: str) -> bool:
        """Whether both revisions agree on some case, transition or initial state of a subject."""
        is_start = subject == INIT and self.comparison.unit == "transition"
        return is_start or subject in self.comparison.alike

    def is_own(self, subject: str, pair: ItemPair) -> bool:
        """Whether the item is the definition of that operator or action itself."""
        return any(each.own.get(subject) in pair.keys for each in self.subjects)

    @cached_property
    def differing(self) -> list[str]:
        return [*dict.fromkeys(each.subject for each in self.comparison.witnesses)]
