"""A model that `init` is about to write: a config, and a module for what a config cannot say."""

from __future__ import annotations

from dataclasses import dataclass, field

from tlaconform.stubs.stub import render
from tlaconform.syntax import tree
from tlaconform.syntax.printer import print_unit


@dataclass
class ModelDraft:
    """The entries of a config that is yet to be written, and the definitions that they need."""

    spec: str
    """The name of the module that it is a model of."""
    taken: set[str]
    """The names that the spec uses."""
    origin: str = ""
    """The name of the Toolbox model that it was read from, if any."""
    given: dict[str, str] = field(default_factory=dict)
    """By constant, the rest of its entry in the config, such as `= 3` or `<- MCSize`."""
    guesses: dict[str, str] = field(default_factory=dict)
    """The rest of the entry for each constant whose value is guessed."""
    unknown: list[str] = field(default_factory=list)
    """The constants for which there is not even a guess."""
    lines: list[str] = field(default_factory=list)
    """The rest of the config."""
    model_values: list[str] = field(default_factory=list)
    """The model values that the definitions may use."""
    definitions: dict[str, str] = field(default_factory=dict)
    """The text of each definition, by what it is for."""

    @property
    def entries(self) -> list[str]:
        """What follows `CONSTANT` on each line of the config."""
        declared = {name: f"= {name}" for name in self.model_values if self.definitions}
        return [f"{name} {rest}" for name, rest in (declared | self.given | self.guesses).items()]

    def define(self, purpose: str, body: tree.Expr, params: tuple[tree.Param, ...] = ()) -> str:
        """Add a definition to the model's module, and give its name."""
        name = "MC" + "".join(
            character for character in purpose if character.isalnum() or character == "_"
        )
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        self.definitions[purpose] = print_unit(tree.OperatorDef(name, params, body))
        return name

    def config_text(self, *, has_variables: bool) -> str:
        guessed = len(self.entries) - len(self.guesses)
        given, guesses = self.entries[:guessed], self.entries[guessed:]
        return render("config.cfg", draft=self, given=given, guesses=guesses, moves=has_variables)

    def module_text(self, name: str) -> str:
        return render("model.tla", draft=self, name=name)
