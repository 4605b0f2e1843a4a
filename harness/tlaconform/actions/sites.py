"""The branches of the rewritten `Next` that report their calls, and names for unnamed ones."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import NamedTuple

from tlaconform.actions.quantifiers import Quantifier
from tlaconform.actions.split import Callee
from tlaconform.actions.terms import Known
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.syntax import tree
from tlaconform.syntax.modules import Spec
from tlaconform.syntax.names import Scope
from tlaconform.values.names import python_name

SlottedFrame = tuple[Action, tuple[int, ...]]
"""A definition in a chain, with the slots of its arguments."""
Scoped = tuple[tree.Expr, Scope]


class Context(NamedTuple):
    """All the text that has a say in the steps of one branch of `Next`."""

    conjuncts: tuple[Scoped, ...] = ()
    """The branch itself, and the conjuncts beside the way to it."""
    tests: tuple[Scoped, ...] = ()
    """What is only evaluated on the way: conditions, arguments, and that a choice is in its set."""
    slots: tuple[Known, ...] = ()
    quantifiers: tuple[tuple[Quantifier, tuple[int, ...]], ...] = ()
    """Each quantifier on the way, with the slots of its names."""
    passed: tuple[Quantifier, ...] = ()
    """Those beside the way that pick for other sites only. Its steps go through them too."""


@dataclass(eq=False)
class Site:
    """A branch of `Next` at which the rewritten spec reports a call.

    The report holds the site's number, its *slots*, and then its picks or its guards. A slot is one
    value that is known on the way to the branch: an argument, or a name bound by `\\E`.
    """

    frames: list[SlottedFrame]
    choices: tuple[tuple[str, int], ...]
    attempted: tuple[bool, ...]
    """For each slot, whether it may lack a value."""
    optional: bool
    below: int = 0
    """How many of the frames are inside the action."""
    entry: Site | None = None
    """The site that offers the whole action, of which this one is a branch. It takes no step."""
    varies: bool = False
    """Some slot takes its values from the state, so the model's constants do not list them."""
    picks: list[str] = field(default_factory=list)
    """The names that the branch itself chooses, each printed as `<<value>>` or `<<>>`."""
    picking: list[Quantifier] = field(default_factory=list)
    """The quantifiers that bind those."""
    context: Context = field(default_factory=Context)

    @property
    def position(self) -> int:
        """Where the action stands among the frames."""
        return self.branch.position

    @property
    def action(self) -> Action:
        return self.frames[self.position][0]

    @property
    def branch(self) -> Call:
        frames = tuple(Frame(action.name) for action, _ in self.frames)
        return Call(frames, (), self.optional, self.below)

    @property
    def outer(self) -> list[Action]:
        """The definitions above the action, outermost first."""
        return [frame for frame, _ in self.frames[: self.position]]

    @property
    def inner(self) -> list[Action]:
        """The definitions inside the action, outermost first."""
        return [frame for frame, _ in self.frames[self.position + 1 :]]


def actions_of(sites: Iterable[Site]) -> dict[str, Action]:
    """Every definition that a call may name, in the order of `Next`."""
    found: dict[str, Action] = {}
    for site in sites:
        for position, (each, _) in enumerate(site.frames):
            known = found.setdefault(each.name, replace(each, is_step=False))
            if position == site.position:
                known = known if known.is_step else replace(each, optional=True)
                choices = (*known.choices, *(name for name, _ in site.choices), *site.picks)
                optional = known.optional and site.optional and not site.below
                choices = tuple(dict.fromkeys(choices))
                branches = (*known.branches, site.branch)
                found[each.name] = replace(
                    known, optional=optional, choices=choices, branches=branches
                )
    return found


class UnnamedBranch(NamedTuple):
    """A branch without a name: the sites in it, and the position of its frame in their chains."""

    sites: list[Site]
    position: int


class BranchNames:
    """Gives a name to each branch of `Next` that has no definition of its own."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._joined: dict[tuple[str, int], str] = {}

    def number(self, branches: list[UnnamedBranch]) -> None:
        """Number the unnamed branches of one definition. A single one has the definition's name."""
        for number, (sites, position) in enumerate(branches, 1):
            for site in sites:
                branch, slots = site.frames[position]
                if len(branches) > 1:
                    site.frames[position] = replace(branch, name=f"{branch.name}_{number}"), slots
                elif position <= site.position:  # so the chain need not have the name twice
                    del site.frames[position - (position == site.position)]

    def joined(self, instance: str, branch: tree.Expr, parts: list[Callee]) -> str:
        """`Take_and_Log` for `Take /\\ Log`, numbered where that would give a method twice."""
        key = instance, id(branch)
        if key not in self._joined:
            words = ("_".join(each.name for each in part.reference.parts) for part in parts)
            stem = instance + "_and_".join(words)
            units = (u for each in self._spec.modules.values() for u in tree.units_of(each.tree))
            defined = (unit.name for unit in units if isinstance(unit, tree.OperatorDef))
            taken = set(map(python_name, chain(self._joined.values(), defined)))
            names = chain([stem], (f"{stem}_{number}" for number in count(2)))
            self._joined[key] = next(each for each in names if python_name(each) not in taken)
        return self._joined[key]
