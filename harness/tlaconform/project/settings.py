"""What to explore, and how."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.syntax.source import Source

DEFAULT_TIMEOUT = 600.0
DEFAULT_DEPTH = 100
AUTO = "auto"
"""What the option `cases` says in place of a module, to have all cases generated."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A spec, and all that decides what TLC makes of it. It says nothing about the code."""

    spec: Path
    config: Path | None = None
    """By default the `.cfg` beside the cases module, or beside the spec."""
    cases: Path | None = None
    """With it the spec's operators are evaluated; without it, its state machine is explored."""
    auto: bool = False
    """All cases are generated. `cases` is then the spec itself, or a module that only models it."""
    generate: int | None = None
    """The most cases to generate for one operator."""
    domains: tuple[str, ...] = ()
    """Each has the form `NAME=SET` or `Operator.NAME=SET`."""
    modules: tuple[Path | Source, ...] = ()
    """Each is used in place of the module of the same name."""
    libraries: tuple[Path, ...] = ()
    jar: Path | None = None
    actions: tuple[str, ...] = ()
    """The definitions that are actions whatever the rule says."""
    choices: tuple[str, ...] = ()
    """The names whose `\\E` is a choice even in a guard, each as `NAME` or `ACTION.NAME`."""
    simulate: int | None = None
    depth: int | None = None
    seed: int = 0
    max_states: int | None = None
    timeout: float | None = None
    cache: bool = True

    def require_what_tlc_takes(self) -> None:
        """Refuse a number for the simulation that does not fit Java's integer for it."""
        numbers = {
            "simulate": (self.simulate, 64),
            "depth": (self.depth, 32),
            "seed": (self.seed, 64),
        }
        for name, (number, bits) in numbers.items():
            limit = 2 ** (bits - 1)
            if self.simulate and not -limit <= (number or 0) < limit:
                least = -limit if name == "seed" else 1
                raise TlaconformError(
                    f"--{name} is out of the range that TLC's simulation takes",
                    fix=f"make it a whole number from {least} to {limit - 1}",
                )

    def with_cases(self, cases: Path | str) -> Settings:
        """With `AUTO`, an earlier cases module still gives the config and its definitions."""
        if cases == AUTO:
            return replace(self, cases=self.cases or self.spec, auto=True)
        return replace(self, cases=Path(cases), auto=False)

    def with_steps_of(self, other: Settings) -> Settings:
        """With the other's actions and choices, to which a check adds those of its driver."""
        return replace(self, actions=other.actions, choices=other.choices)

    @property
    def generates(self) -> bool:
        """Whether some of the operators' cases are generated."""
        return bool(self.cases and (self.auto or self.generate))

    @property
    def folders(self) -> list[Path]:
        """The folders and jars that may hold its modules."""
        return [*(each.parent for each in (self.spec, self.cases) if each), *self.libraries]

    @property
    def sampling(self) -> tuple[int | None, ...]:
        """All that decides which part of a state machine is explored."""
        return self.simulate, self.depth, self.seed, self.max_states
