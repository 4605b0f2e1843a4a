"""What a model compares, its operators or its actions, and the items that each depends on."""

from __future__ import annotations

from tlaconform.actions.machine import Machine
from tlaconform.judging.mismatch import INIT
from tlaconform.operators.cases import CasesModule
from tlaconform.project.model import Model
from tlaconform.revisions.behaviours import BOUNDS
from tlaconform.revisions.inventory import Inventory, Key
from tlaconform.syntax.config import BOUND_KEYWORDS, CHECK_KEYWORDS


class Subjects:
    """The subjects of a model: its operators, or its actions, `Init`, variables and invariants.

    Their dependencies come from the text alone. Whether TLC evaluates one is left to `probe.py`.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.inventory = inventory = Inventory(model.scope, model.config, model.in_effect)
        self.needs: dict[str, set[Key]] = {}
        """The items that each subject depends on."""
        self.own: dict[str, Key | None] = {}
        """For each operator or action, its definition, if it has one to itself."""
        assumed = [key for key, item in inventory.items.items() if item.kind == "assumption"]
        self.also_evaluated = inventory.needs(assumed)
        """What TLC evaluates besides: assumptions, invariants and the making of cases."""
        self.invariants: set[str] = set()
        """The config's invariants and properties."""
        self.random: set[str] = set()
        """The subjects of which TLC follows only some outcomes, as of `RandomElement`."""
        if model.settings.cases:
            self._operators()
        else:
            self._actions()

    def _operators(self) -> None:
        inventory = self.inventory
        for subject in CasesModule(self.model).subjects:
            self.own[subject.name] = own = inventory.key_of(subject.definition)
            self.needs[subject.name] = inventory.needs([own, *map(inventory.key_of, subject.named)])
            if self.model.random_operators([subject.definition]):
                self.random.add(subject.name)
        spec = self.model.spec
        if spec.root.name != self.model.settings.spec.stem:
            self.also_evaluated |= {key for key in inventory.items if key[0] == spec.root.name}

    def _actions(self) -> None:
        inventory = self.inventory
        machine = Machine(self.model)
        actions = machine.actions.values()
        self.random = {INIT, *machine.actions} if machine.random_operators else set()
        keys = {e.name: inventory.defined_at(e.module, e.line, e.name) for e in actions}
        above = {frame.name for site in machine.sites for frame in site.outer}
        outer = {keys[each.name] for each in actions if each.name in above and not each.is_step}
        steps = {keys[each.name] for each in actions if each.is_step} - outer
        shared = inventory.needs(outer, steps) | {("", "NEXT"), ("", "SPECIFICATION")}
        for action in actions:
            if action.is_step and not action.optional:
                self.own[action.name] = keys[action.name] if keys[action.name] in steps else None
            if action.is_step:
                self.needs[action.name] = shared | inventory.needs({keys[action.name]} - outer)
        for site in machine.sites:  # a driver's method, and so a mismatch, may have an inner name
            for frame in site.inner:
                self.needs.setdefault(frame.name, self.needs[site.action.name])
        self.needs[INIT] = self._under("INIT") | self._under("SPECIFICATION", outer | steps)
        self.needs[BOUNDS] = {key for word in BOUND_KEYWORDS for key in self._under(word)}
        for name in self.model.variables:
            self.needs.setdefault(name, set(filter(None, [inventory.visible(name)])))
        for keyword in CHECK_KEYWORDS:
            for name in self.model.config.names(keyword):
                self.invariants.add(name)
                self.needs[name] = inventory.needs([self._key(name)]) | {("", keyword)}
                self.also_evaluated |= self.needs[name]

    def _under(self, keyword: str, stop: set[Key | None] | None = None) -> set[Key]:
        keys = [*map(self._key, self.model.config.names(keyword))]
        return self.inventory.needs(keys, stop or ()) | {("", keyword)}

    def _key(self, name: str) -> Key | None:
        return self.inventory.key_of(self.model.binding_of(name))
