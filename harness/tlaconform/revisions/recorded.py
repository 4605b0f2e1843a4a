"""What a trace was recorded from, and whether those files still say the same."""

from __future__ import annotations

import hashlib
import math
import os
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.project.inputs import by_name, read_config
from tlaconform.project.model import Model
from tlaconform.project.pluscal import Algorithm, untranslated
from tlaconform.project.settings import AUTO, Settings
from tlaconform.project.suite import Suite, nearby
from tlaconform.revisions.sources import config_entries, load_modules
from tlaconform.statespace.origin import Origin
from tlaconform.syntax import tree
from tlaconform.syntax.config import Config, parse_config
from tlaconform.syntax.meaning import Meanings
from tlaconform.syntax.modules import Spec
from tlaconform.syntax.names import root_scope
from tlaconform.syntax.normal import normal_form
from tlaconform.traces.format import Behaviour

_CONFIG = "the config"
_REPLACED = "--module "
"""Stands before the name of a module that was given in place of the project's own."""
_MEANING, _ORDER = "the meaning of ", "the order of strings in "
"""Each stands before the names of all the modules. Release a57b5d7 recorded neither."""
_SECONDS_TO_ASK = 60.0
_NUMBER_OPTIONS = ("--simulate", "--depth", "--seed", "--max-states", "--generate")


def stamp(behaviour: Behaviour, model: Model, trace: Path) -> None:
    """Note in the origin how to record it again, and what its files said."""
    fingerprints = {_CONFIG: _config_digest(parse_config(model.config.source))}
    # An algorithm counts as it is written, since `replay` has no Java to translate it.
    written = {each.module.name: each.module for each in model.algorithms}
    for module in model.modules:
        mark = _REPLACED if module.name in model.replacements else ""
        fingerprints[mark + module.name] = _module_digest(written.get(module.name, module).tree)
    fingerprints |= map(_algorithm_digest, model.algorithms)
    meanings, modules = _meanings(load_modules(model.settings), model.settings)
    fingerprints[_MEANING + modules] = meanings.digest(meanings.visible)
    fingerprints[_ORDER + modules] = _order_digest(meanings)
    behaviour.origin = replace(
        behaviour.origin,
        recipe=(*_recipe(model.settings, trace.parent), *_declaring_words(behaviour.origin)),
        fingerprints=dict(sorted(fingerprints.items())),
    )


def staleness(
    behaviour: Behaviour,
    trace: Path,
    suite: Suite | None,
    on_doubt: Callable[[str], None] = lambda notice: None,
) -> str | None:
    """A notice if the files that the trace was recorded from are there and say something else.

    Where their text cannot settle that, TLC is asked. If it cannot run, and nothing is known to
    have changed, `on_doubt` gets a notice instead.
    """
    origin = behaviour.origin
    settings = (suite and suite.settings) or _settings(origin.recipe, trace.parent)
    if not (origin.fingerprints and settings and os.path.isfile(settings.cases or settings.spec)):
        return None
    try:
        spec = load_modules(settings)
        changed = [*dict.fromkeys(_changed(origin, settings, spec))]
        meanings, modules = _meanings(spec, settings)
    except TlaconformError as error:
        return f"{trace} may be stale: {error.headline}"
    renew = f"renew it with `{_renewal(origin, trace, settings, suite)}`"
    recorded = origin.fingerprints.get(_MEANING + modules)
    if not changed and recorded not in (None, meanings.digest(meanings.visible)):
        changed = [spec.root.source.name]
    if changed:
        return (
            f"{trace} is stale: it was recorded from another text of {', '.join(changed)}; {renew}"
        )
    if not _is_in_doubt(origin, settings, meanings, modules):
        return None
    match _differs_from_tlc(behaviour, settings):
        case True:
            return f"{trace} is stale: TLC now makes something else of the spec; {renew}"
        case None if recorded:
            return f"{trace} may be stale: CHOOSE may now pick other strings; {renew}"
        case None:
            on_doubt(f"only TLC can tell if CHOOSE and `!` still pick what {trace} holds; {renew}")
    return None


def _meanings(spec: Spec, settings: Settings) -> tuple[Meanings, str]:
    """The meanings as they are read without TLC, and the names of the modules that they are of."""
    is_there = settings.config is None or settings.config.is_file()
    config = read_config(settings, spec) if is_there else None
    given = by_name(settings.modules)
    own = (name for name, module in spec.modules.items() if not module.standard)
    names = sorted(_REPLACED * (name in given) + name for name in own)
    meanings = Meanings(root_scope(spec), parse_config(config) if config else None)
    return meanings, ", ".join([*names, *([_CONFIG] if config else [])])


def _is_in_doubt(origin: Origin, settings: Settings, meanings: Meanings, modules: str) -> bool:
    """Whether unchanged definitions may still give other results than the trace holds."""
    if (recorded := origin.fingerprints.get(_ORDER + modules)) is not None:
        return recorded != _order_digest(meanings)
    replaced = {key for key in origin.fingerprints if key.startswith(_REPLACED)}
    if replaced - {_REPLACED + name for name in by_name(settings.modules)}:
        return False  # it is not a trace of these files
    return bool(meanings.choice_order or meanings.selected)


def _differs_from_tlc(behaviour: Behaviour, settings: Settings) -> bool | None:
    """Whether TLC now gives other results than these; None if it cannot tell."""
    from tlaconform.revisions.runs import ModelRun, compare_runs, run_model

    timeout = min(settings.timeout or math.inf, _SECONDS_TO_ASK)
    now = run_model(replace(settings, timeout=timeout), behaviour)
    if now.behaviour is None and not now.is_faulty:
        return None
    return bool(compare_runs(ModelRun(behaviour=behaviour), now).witnesses)


def _order_digest(meanings: Meanings) -> str:
    return _digest([ascii(meanings.choice_order)])


def _changed(origin: Origin, settings: Settings, spec: Spec) -> Iterator[str]:
    """The files that changed. A new or lost module is left out, as its importer changed too."""
    given = by_name(settings.modules)
    if spec.root.name != origin.module:
        yield spec.root.source.name
        return
    for name, module in spec.modules.items():
        recorded = origin.fingerprints.get(name)
        if name in given:
            recorded = origin.fingerprints.get(_REPLACED + name, recorded)
        if recorded not in (None, _module_digest(module.tree)):
            yield module.source.name
    for algorithm in untranslated(spec):
        key, digest = _algorithm_digest(algorithm)
        if origin.fingerprints.get(key, digest) != digest:
            yield algorithm.module.source.name
    is_there = settings.config is None or settings.config.is_file()
    if is_there and (config := read_config(settings, spec)):
        digest = _config_digest(parse_config(config))
        if origin.fingerprints.get(_CONFIG, digest) != digest:
            yield config.name


def _renewal(origin: Origin, trace: Path, settings: Settings, suite: Suite | None) -> str:
    if suite and suite.settings and suite.trace and suite.trace.resolve() == trace.resolve():
        words = [suite.name]
    else:
        words = [*_recipe(settings, Path()), *_declaring_words(origin), "-o", str(trace)]
        words += ["--impl", suite.impl] if suite and suite.impl and settings.generates else []
    files = (file for file in settings.modules if isinstance(file, Path))
    given = {name: str(file) for file in files for name in by_name([file])}
    for key in origin.fingerprints:
        if (name := key.removeprefix(_REPLACED)) != key:
            given.setdefault(name, f"PATH/TO/{name}.tla")
    words += [word for file in given.values() for word in ("--module", file)]
    return shlex.join(["tlaconform", "trace", *words])


def _recipe(settings: Settings, folder: Path) -> Iterator[str]:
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
    depth = settings.depth if settings.simulate else None
    seed = settings.seed if settings.simulate or settings.generates else None
    numbers = settings.simulate, depth, seed, settings.max_states, settings.generate
    for option, number in zip(_NUMBER_OPTIONS, numbers, strict=True):
        if number:
            yield from (option, str(number))


def _declaring_words(origin: Origin) -> Iterator[str]:
    """The options for the step expressions whose values a trace holds."""
    for option, expressions in ("--returns", origin.returns), ("--internal", origin.conditions):
        for action, text in expressions.items():
            yield from (option, f"{action}={text}")


def _settings(recipe: tuple[str, ...], folder: Path) -> Settings | None:
    """The inverse of `_recipe`; None for a recipe that it did not write."""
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
        simulate=numbers.get("--simulate"),
        depth=numbers.get("--depth"),
        seed=numbers.get("--seed", 0),
        max_states=numbers.get("--max-states"),
    )
    return settings.with_cases(AUTO) if is_auto else settings


def _module_digest(module: tree.Module) -> str:
    forms = [f"EXTENDS {each.name}" for each in module.extends]
    for unit in module.units:
        if isinstance(unit, tree.Declaration):
            forms += [f"{unit.kind} {each.name} {each.arity}" for each in unit.names]
        elif not isinstance(unit, tree.Theorem | tree.UseOrHide):
            forms.append(normal_form(unit))
    return _digest(forms)


def _algorithm_digest(algorithm: Algorithm) -> tuple[str, str]:
    module = algorithm.module
    words = " ".join(module.source[algorithm.comment].split())
    return f"the algorithm of {module.name}", _digest([words])


def _config_digest(config: Config) -> str:
    return _digest([f"{key} {text}" for key, text in config_entries(config).items()])


def _digest(lines: list[str]) -> str:
    return hashlib.sha256(ascii(sorted(lines)).encode()).hexdigest()
