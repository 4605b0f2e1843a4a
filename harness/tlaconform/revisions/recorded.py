"""What a trace was recorded from, and whether those files still say the same."""

from __future__ import annotations

import hashlib
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.project import java_code
from tlaconform.project.inputs import by_name, read_config
from tlaconform.project.model import Model
from tlaconform.project.pluscal import Algorithm, algorithms
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.revisions.recipe import declaring_words, model_words, settings_of
from tlaconform.revisions.sources import config_entries, load_modules, missing_imports
from tlaconform.statespace.origin import Origin
from tlaconform.syntax import tree
from tlaconform.syntax.config import Config, parse_config
from tlaconform.syntax.meaning import Meanings, unit_forms
from tlaconform.syntax.modules import COMMUNITY_MODULES, missing_module
from tlaconform.syntax.names import root_scope
from tlaconform.traces.format import Behaviour, operators_in

_CONFIG = "the config"
_REPLACED = "--module "
"""Stands before the name of a module that was given in place of the project's own."""
_MEANING, _ORDER = "the meaning of ", "the order of strings in "
"""Each stands before the names of all the modules. Release a57b5d7 recorded neither."""
_BUILT_ORDER, _JAVA = "the order of built strings in ", "the Java code in "
"""Release ab8dd56 recorded neither."""


def stamp(behaviour: Behaviour, model: Model, folder: Path) -> None:
    """Note in the origin what its files said, and how to record it again from `folder`."""
    files = _Files(model.settings)
    fingerprints = {_CONFIG: _config_digest(files.config)}
    for module in model.modules:
        # An algorithm counts as it is written, since `replay` has no Java to translate it.
        written = files.spec.modules.get(module.name, module)
        fingerprints[files.key_of(module.name)] = _module_digest(written.tree)
    if model.replacements:  # a later edit of the project's own text makes the trace stale too
        with suppress(TlaconformError):
            for name, module in load_modules(replace(model.settings, modules=())).modules.items():
                fingerprints.setdefault(name, _module_digest(module.tree))
    for algorithm in algorithms(files.spec):
        fingerprints[_algorithm_key(algorithm)] = _algorithm_digests(algorithm)[0]
    fingerprints[_MEANING + files.names] = files.meaning
    fingerprints |= {key: digest for key, digest, _ in files.circumstances()}
    behaviour.origin = replace(
        behaviour.origin,
        recipe=(*model_words(model.settings, folder), *declaring_words(behaviour.origin)),
        fingerprints=dict(sorted(fingerprints.items())),
    )


def require_fresh(behaviour: Behaviour, trace: Path, suite: Suite | None) -> None:
    """Refuse a trace that is stale, or may be. A pass or a mismatch would mean nothing."""
    if error := staleness(behaviour, trace, suite):
        raise error


def staleness(behaviour: Behaviour, trace: Path, suite: Suite | None) -> TlaconformError | None:
    """Why the trace may not be what its spec now gives; None if it is, or if there is no spec.

    The hashes settle most cases. Where they do not, TLC is asked.
    """
    origin = behaviour.origin
    if (settings := _spec_of(origin, trace, suite)) is None:
        return None

    def refusal(message: str, detail: str = "", other_fix: str = "") -> TlaconformError:
        renew = f"renew it with `{_renewal(origin, trace, settings, suite)}`"
        fix = "; or ".join(filter(None, [other_fix, renew]))
        return TlaconformError(message, detail=detail, fix=fix)

    unknown = f"cannot tell whether {trace} is stale"
    try:
        files = _Files(settings)
        changed = ", ".join(dict.fromkeys(files.changed_since(origin)))
        doubt = "" if changed else files.doubt_about(origin)
    except TlaconformError as error:
        fix = "; or ".join(filter(None, [error.fix, "replay the trace where there is no spec"]))
        return TlaconformError(f"{unknown}: {error.message}", location=error.location, fix=fix)
    if not (changed or doubt):
        return None
    stale = f"{trace} is stale: it was recorded from another text of {changed}"
    # A sample that is still right may yet lack all that the edit brought.
    is_sample = origin.extent != "complete" or any(e.added for e in operators_in(behaviour))
    if changed and is_sample:
        return refusal(stale)
    from tlaconform.revisions.confirmation import is_confirmed

    try:
        if is_confirmed(behaviour, settings):
            return None
    except TlaconformError as error:
        detail = f"TLC could not compare it with the spec: {error.headline}"
        if changed:
            return refusal(stale, detail)
        return refusal(f"{unknown}: {doubt}", detail, "run this where TLC can check the spec")
    return refusal(stale if changed else f"{trace} is stale: {doubt}, and TLC gives other results")


def _spec_of(origin: Origin, trace: Path, suite: Suite | None) -> Settings | None:
    """The files that the trace must fit, with the bounds that it was recorded with.

    They are those of the trace's suite. Otherwise the recipe names them, apart from those that
    options name. A spec that only the recipe names need not be there.
    """
    recorded, named = settings_of(origin.recipe, trace.parent), suite and suite.settings
    if not (suite and named):
        return recorded if recorded and os.path.isfile(recorded.spec) else None
    if recorded is None:
        return named
    if not suite.trace:  # `replay --spec`
        cases = named.spec if recorded.cases == recorded.spec else recorded.cases
        libraries = (*named.libraries, *filter(Path.exists, recorded.libraries))
        config = named.config or recorded.config
        named = replace(named, config=config, cases=cases, auto=recorded.auto, libraries=libraries)
    bounds = "actions", "choices", "simulate", "depth", "seed", "max_states", "generate", "domains"
    return replace(named, **{name: getattr(recorded, name) for name in bounds})


class _Files:
    """What the files of a model say, as they are read without TLC."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.spec = settings, load_modules(settings)
        source = read_config(settings, self.spec)
        self.config = parse_config(source) if source else None
        self._given = by_name(settings.modules)
        self._meanings = Meanings(root_scope(self.spec), self.config)
        own = (name for name, module in self.spec.modules.items() if not module.standard)
        self.names = ", ".join([*sorted(map(self.key_of, own)), *[_CONFIG] * bool(source)])
        """All of them, as the keys of some fingerprints end."""

    def key_of(self, module: str) -> str:
        return _REPLACED * (module in self._given) + module

    @property
    def meaning(self) -> str:
        return self._meanings.digest(self._meanings.visible)

    def circumstances(self) -> Iterator[tuple[str, str, str]]:
        """What can change the results of unchanged definitions: a key, a hash and a doubt each."""
        reordered = "CHOOSE may pick other strings, since TLC reads them in another order"
        yield _ORDER + self.names, _digest([ascii(self._meanings.choice_order)]), reordered
        yield _BUILT_ORDER + self.names, _digest([ascii(self._meanings.built_order)]), reordered
        places = dict.fromkeys([self.settings.spec.parent, *self.settings.libraries])
        code: dict[str, list[str]] = {"folders": []}
        for place in filter(java_code.may_hold_java, places):
            digests = (hashlib.sha256(data).hexdigest() for data in java_code.contents(place))
            code.setdefault(place.name if place.is_file() else "folders", []).extend(digests)
        for name, hashes in code.items():
            yield _JAVA + name, _digest(hashes), "the Java code for its operators has changed"

    def changed_since(self, origin: Origin) -> Iterator[str]:
        """The files that say something else. A new module is left out, as its importer changed."""
        prints, root = origin.fingerprints, self.spec.root
        for name, module in self.spec.modules.items():
            recorded = prints.get(self.key_of(name), prints.get(name))
            if recorded not in (None, _module_digest(module.tree)):
                yield module.source.name
        for algorithm in algorithms(self.spec):
            if prints.get(_algorithm_key(algorithm)) not in (None, *_algorithm_digests(algorithm)):
                yield algorithm.module.source.name
        if prints.get(_CONFIG) not in (None, _config_digest(self.config)):
            yield self.config.source.name if self.config else "a config that is gone"
        if root.name != origin.module:
            yield root.source.name

    def doubt_about(self, origin: Origin) -> str:
        """Why files that read the same may still give other results; empty if they cannot."""
        prints, meanings = origin.fingerprints, self._meanings
        if not prints:
            return "it does not say what it was recorded from"
        if meanings.reads_outside:
            return "the spec reads files or the environment"
        for key, digest, doubt in self.circumstances():
            if prints.get(key, digest) != digest:
                return doubt
        if (recorded := prints.get(_MEANING + self.names)) is not None:
            return (
                "" if recorded == self.meaning else "a name in the spec stands for something else"
            )
        for name, location in missing_imports(self.spec):
            if name in prints and name not in COMMUNITY_MODULES:
                raise missing_module(name, location)
        if {key for key in prints if key.startswith(_REPLACED)} - {*map(self.key_of, self._given)}:
            return ""  # the user chose to record it from other modules than these
        if meanings.choice_order or meanings.selected:
            return "it does not say what CHOOSE and `!` went by when it was recorded"
        return ""


def _renewal(origin: Origin, trace: Path, settings: Settings, suite: Suite | None) -> str:
    if suite and suite.settings and suite.trace and suite.trace.resolve() == trace.resolve():
        words = [suite.name]
    else:
        words = [*model_words(settings, Path()), *declaring_words(origin), "-o", str(trace)]
        words += ["--impl", suite.impl] if suite and suite.impl and settings.generates else []
    files = (file for file in settings.modules if isinstance(file, Path))
    given = {name: str(file) for file in files for name in by_name([file])}
    for key in origin.fingerprints:
        if (name := key.removeprefix(_REPLACED)) != key:
            given.setdefault(name, f"PATH/TO/{name}.tla")
    words += [word for file in given.values() for word in ("--module", file)]
    return shlex.join(["tlaconform", "trace", *words])


def _module_digest(module: tree.Module) -> str:
    return _digest(unit_forms(module, module.units))


def _algorithm_key(algorithm: Algorithm) -> str:
    return f"the algorithm of {algorithm.module.name}"


def _algorithm_digests(algorithm: Algorithm) -> list[str]:
    """A hash of its symbols, and one of its words with the comments, as earlier traces hold."""
    words = algorithm.module.source[algorithm.comment].split()
    return [_digest([" ".join(parts)]) for parts in (algorithm.symbols, words)]


def _config_digest(config: Config | None) -> str:
    entries = config_entries(config) if config else {}
    return _digest([f"{key} {text}" for key, text in entries.items()])


def _digest(lines: list[str]) -> str:
    return hashlib.sha256(ascii(sorted(lines)).encode()).hexdigest()
