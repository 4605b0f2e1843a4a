"""A trace's recipe: the words of the `trace` command that records it again."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from tlaconform.project.settings import AUTO, Settings
from tlaconform.project.suite import nearby
from tlaconform.statespace.declarations import RETURNS, Declaration, Declarations, condition_of
from tlaconform.statespace.origin import Origin

_NUMBER_OPTIONS = ("--simulate", "--depth", "--seed", "--max-states", "--generate")


def model_words(settings: Settings, folder: Path) -> Iterator[str]:
    """The words of a `trace` command for these settings, with paths relative to a folder."""

    def relative(path: Path) -> str:
        try:
            return Path(os.path.relpath(path.parent.resolve() / path.name, start)).as_posix()
        except ValueError:  # on another drive
            return path.name

    start = folder.resolve()
    yield relative(settings.spec)
    for option, path in ("--config", settings.config), ("--cases", settings.cases):
        if path and not (settings.auto and path == settings.spec):
            yield from (option, relative(path))
    yield from ("--cases", AUTO) * settings.auto
    for entry in settings.domains:
        yield from ("--domain", entry)
    for library in settings.libraries:
        # One that is named from the root and lies outside the checkout belongs to this machine.
        if not library.is_absolute() or library.resolve().is_relative_to(Path.cwd()):
            yield from ("--library", relative(library))
    for name in settings.actions:
        yield from ("--action", name)
    for name in settings.choices:
        yield from ("--choice", name)
    depth = settings.depth if settings.simulate else None
    seed = settings.seed if settings.simulate or settings.generates else None
    numbers = settings.simulate, depth, seed, settings.max_states, settings.generate
    for option, number in zip(_NUMBER_OPTIONS, numbers, strict=True):
        if number:
            yield from (option, str(number))


def declarations_in(origin: Origin) -> Declarations:
    """The step expressions whose values a trace holds."""
    returns = (Declaration(RETURNS, *entry) for entry in origin.returns.items())
    return (*returns, *(condition_of(*entry) for entry in origin.conditions.items()))


def declaring_words(origin: Origin) -> Iterator[str]:
    """The options for those expressions."""
    for declaration in declarations_in(origin):
        yield from (f"--{declaration.member}", f"{declaration.action}={declaration.text}")


def settings_of(recipe: tuple[str, ...], folder: Path) -> Settings | None:
    """The inverse of `model_words`; None for a recipe that it did not write."""
    if len(recipe) % 2 == 0 or any("\0" in word for word in recipe):
        return None
    pairs = [*zip(recipe[1::2], recipe[2::2], strict=True)]
    if is_auto := ("--cases", AUTO) in pairs:
        pairs.remove(("--cases", AUTO))
    try:
        numbers = {option: int(word) for option, word in pairs if option in _NUMBER_OPTIONS}
    except ValueError:
        return None

    def paths(name: str) -> list[Path]:
        return [nearby(folder.resolve() / word) for option, word in pairs if option == name]

    settings = Settings(
        spec=nearby(folder.resolve() / recipe[0]),
        config=next(iter(paths("--config")), None),
        cases=next(iter(paths("--cases")), None),
        generate=numbers.get("--generate"),
        domains=tuple(word for option, word in pairs if option == "--domain"),
        libraries=tuple(paths("--library")),
        actions=tuple(word for option, word in pairs if option == "--action"),
        choices=tuple(word for option, word in pairs if option == "--choice"),
        simulate=numbers.get("--simulate"),
        depth=numbers.get("--depth"),
        seed=numbers.get("--seed", 0),
        max_states=numbers.get("--max-states"),
    )
    return settings.with_cases(AUTO) if is_auto else settings
