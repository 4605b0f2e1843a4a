"""Reading a model of the TLA+ Toolbox, which keeps it as XML in a `.launch` file."""

from __future__ import annotations

import re
from pathlib import Path
from xml.etree import ElementTree

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, read_bytes
from tlaconform.project.model import Model
from tlaconform.stubs.drafts import ModelDraft
from tlaconform.syntax import tree
from tlaconform.syntax.names import Definition
from tlaconform.syntax.parser import parse_expression, parse_module
from tlaconform.syntax.printer import print_expression, print_unit
from tlaconform.syntax.source import Source

_FORMULAS = {
    "1": {"SPECIFICATION": "modelBehaviorSpec"},
    "2": {"INIT": "modelBehaviorInit", "NEXT": "modelBehaviorNext"},
}
"""By the kind of behaviour that a model has, the attribute for each keyword of a config."""
_BOUNDS = {
    "CONSTRAINT": "modelParameterContraint",  # as the Toolbox spells it
    "ACTION_CONSTRAINT": "modelParameterActionConstraint",
    "VIEW": "view",
}


class ToolboxModel:
    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            root = ElementTree.fromstring(read_bytes(file, limit=MEGABYTE))
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            where = Location(str(file), getattr(error, "position", [0])[0])
            raise TlaconformError(f"this is not valid XML: {error}", location=where) from None
        self._texts = {child.get("key"): child.get("value", "") for child in root}
        self._lists = {child.get("key"): [e.get("value", "") for e in child] for child in root}

    @property
    def spec(self) -> str:
        """The name of the module that it is a model of."""
        return self._texts.get("specName", "")

    def draft(self, model: Model) -> ModelDraft:
        """The same model as a config. Its symmetry and its temporal properties are left out."""
        origin = " ".join(self.file.name.split())
        draft = ModelDraft(self.spec, set(model.scope.names), origin)
        keys = ("modelParameterConstants", "modelParameterDefinitions")
        entries = [_LaunchValue(entry) for key in keys for entry in self._lists.get(key, ())]
        # The Toolbox keeps the value of a constant that the spec has dropped since.
        entries = [entry for entry in entries if entry.text and model.binding_of(entry.name)]
        sets = [entry.text for entry in entries if entry.is_model_value]
        sets.insert(0, self._texts.get("modelParameterModelValues", ""))
        names = re.findall(r"\w+", " ".join(sets))
        draft.model_values = [name for name in dict.fromkeys(names) if name not in draft.taken]
        draft.taken.update(names)
        for unit in self._units(self._texts.get("modelParameterNewDefinitions", "")):
            draft.definitions[f"definition {len(draft.definitions)}"] = print_unit(unit)
            draft.taken.add(getattr(unit, "name", ""))
        for entry in entries:
            self._assign(draft, entry, model, set(names))
        formulas = _FORMULAS.get(self._texts.get("modelBehaviorSpecType", ""), {}) | _BOUNDS
        texts = [(keyword, self._texts.get(key, "")) for keyword, key in formulas.items()]
        invariants = self._lists.get("modelCorrectnessInvariants", ())
        texts += [
            ("INVARIANT", invariant[1:]) for invariant in invariants if invariant.startswith("1")
        ]
        for keyword, text in texts:
            if text.strip() and (name := self._named(draft, keyword, self._expression(text))):
                draft.lines.append(f"{keyword} {name}")
        return draft

    def _assign(
        self, draft: ModelDraft, entry: _LaunchValue, model: Model, values: set[str]
    ) -> None:
        value, name = self._expression(entry.text), entry.name.rpartition("!")[2]
        binding = model.binding_of(entry.name)
        within = ""
        if name != entry.name and isinstance(binding, Definition):
            within = f"[{binding.module.name}] "
        if not entry.params and _fits_a_config(value, values):
            draft.given[name] = f"= {within}{print_expression(value)}"
        else:
            draft.given[name] = f"<- {within}{draft.define(name, value, entry.params)}"

    def _named(self, draft: ModelDraft, keyword: str, formula: tree.Expr) -> str | None:
        """The name by which a config gives the formula. None for a name that the spec lacks."""
        if isinstance(formula, tree.Apply) and not formula.args:
            return formula.name if formula.name in draft.taken else None
        count = sum(line.startswith(f"{keyword} ") for line in draft.lines)
        return draft.define(keyword.title().replace("_", "") + str(count or ""), formula)

    def _expression(self, text: str) -> tree.Expr:
        return parse_expression(Source(f"an expression in {self.file}", text))

    def _units(self, text: str) -> tuple[tree.Unit, ...]:
        source = Source(f"the definitions in {self.file}", f"---- MODULE M ----\n{text}\n====")
        return parse_module(source).units


class _LaunchValue:
    """A constant or a replaced definition: `name;parameters;value;is a model value;symmetric`."""

    def __init__(self, line: str) -> None:
        self.name, params, self.text, flag, *_ = *line.split(";"), "", "", ""
        self.params = tuple(map(tree.Param, re.findall(r"\w+", params)))
        self.is_model_value = flag == "1"


def _fits_a_config(value: tree.Expr, model_values: set[str]) -> bool:
    if isinstance(value, tree.SetOf):
        return all(_fits_a_config(item, model_values) for item in value.items)
    if isinstance(value, tree.Apply):
        return not value.args and value.name in {"TRUE", "FALSE", *model_values}
    return value.value.isalnum() if isinstance(value, tree.String) else type(value) is tree.Number
