"""Looking through a repository for a model of a spec that has no config beside it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import nearby
from tlaconform.stubs.evidence import load
from tlaconform.stubs.formulas import next_state_action, unassigned
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS, config_block
from tlaconform.syntax.names import Definition, dependencies
from tlaconform.syntax.source import Source

MAX_FOLDERS = 20_000
MAX_CONFIGS = 200

_SUFFIXES = (".tla", ".cfg", ".launch")
_NOT_THE_USERS = ("node_modules", "site-packages", "__pycache__")


class Repository:
    """The files around a spec. `model` is that spec, and `settings` are those of the user."""

    def __init__(self, model: Model, settings: Settings, project: Path) -> None:
        self._model, self._settings = model, settings
        self._spec = spec = settings.spec.resolve()
        top = next((parent for parent in spec.parents if (parent / ".git").exists()), None)
        inside = project.resolve() if spec.is_relative_to(project.resolve()) else spec.parent
        self._files = sorted(_files_under(top or inside), key=self._distance)

    @property
    def launches(self) -> list[Path]:
        """The Toolbox models, nearest first."""
        return [nearby(file) for file in self._files if file.suffix == ".launch"]

    def models(self, configs: list[Path] | None = None) -> Iterator[Settings]:
        """Each config that fits the spec, or a module that only adds a model to it; best first."""
        if configs is None:
            configs = [file for file in self._files if file.suffix == ".cfg"][:MAX_CONFIGS]
            configs += [e for e in self._wrappers if config_block(Source.read(e), e.stem)]
        pairs = [(module, config) for config in configs for module in self._modules_for(config)]
        pairs.sort(key=lambda pair: (not _is_named_after(*pair), pair[0] != self._spec))
        for module, config in pairs:
            settings = replace(self._settings_of(module), config=nearby(config))
            with suppress(TlaconformError):  # it is for another spec, or for another tool
                model = load(settings)
                is_fit = fits(model, strictly=not _is_named_after(module, config))
                if is_fit and self._runs_the_spec(model):
                    yield settings

    def _modules_for(self, config: Path) -> list[Path]:
        """The modules of ours that a config may be for. Its name may say that it is another's."""
        ours = [self._spec, *self._wrappers]
        if (beside := config.with_suffix(".tla")).is_file():
            return [beside] if beside in ours else []
        modules = (file for file in self._files if file.suffix == ".tla")
        owners = [module for module in modules if _is_named_after(module, config)]
        longest = max((len(owner.stem) for owner in owners), default=0)
        owners = [owner for owner in owners if len(owner.stem) == longest]
        # Of namesakes, the nearest to the config is meant.
        owners.sort(key=lambda owner: -len(os.path.commonpath([owner, config])))
        if owners and owners[0] not in ours:
            return []
        return [*dict.fromkeys([*owners[:1], *ours])]

    @cached_property
    def _wrappers(self) -> list[Path]:
        """The other modules that import this very spec, and have no variable of their own."""
        if not self._model.variables:
            return []
        others = (file for file in self._files if file.suffix == ".tla" and file != self._spec)
        return [*filter(self._is_wrapper, others)]

    def _is_wrapper(self, file: Path) -> bool:
        try:
            if not re.search(rf"\b{re.escape(self._spec.stem)}\b", Source.read(file).text):
                return False
            model = load(replace(self._settings_of(file), config=Path(os.devnull)))
        except TlaconformError:
            return False
        own = model.spec.modules.get(self._spec.stem)
        is_ours = own is not None and Path(own.source.name).resolve() == self._spec
        return is_ours and set(model.variables) == set(self._model.variables)

    def _settings_of(self, module: Path) -> Settings:
        settings = self._settings
        if module == self._spec:
            return settings
        own_folder = () if module.parent == self._spec.parent else (settings.spec.parent,)
        return replace(settings, spec=nearby(module), libraries=(*own_folder, *settings.libraries))

    def _runs_the_spec(self, model: Model) -> bool:
        config = model.config
        if not model.variables:
            return bool(config.constants)
        roots = (model.binding_of(name) for key in BEHAVIOUR_KEYWORDS for name in config.names(key))
        used = {
            (binding.module.name, binding.name)
            for binding in dependencies(filter(None, roots))
            if isinstance(binding, Definition)
        }
        # A module may extend the spec only to define another machine on its variables.
        step = next_state_action(self._model)
        if model.spec.root.name == self._spec.stem or step is None:
            return bool(used)
        return (step.module.name, step.name) in used

    def _distance(self, file: Path) -> tuple[int, int, Path]:
        shared = len(Path(os.path.commonpath([file, self._spec])).parts)
        return -shared, len(file.parts), file


def fits(model: Model, *, strictly: bool) -> bool:
    """Whether the config gives every constant a value, and names only what the spec defines.

    Without `strictly` it may, as for TLC, give a value to a constant that the spec lacks.
    """
    names = model.config_names - {"TRUE", "FALSE"}
    if strictly:
        names |= {e.name for e in model.config.constants if e.text != f"{e.name} = {e.name}"}
    return not unassigned(model) and all(map(model.binding_of, names))


def _files_under(top: Path) -> Iterator[Path]:
    for folder, inner, files in islice(os.walk(top), MAX_FOLDERS):
        inner[:] = sorted(e for e in inner if not e.startswith(".") and e not in _NOT_THE_USERS)
        paths = (Path(folder, name) for name in files if name.endswith(_SUFFIXES))
        yield from filter(Path.is_file, paths)


def _is_named_after(module: Path, config: Path) -> bool:
    """As `Raft.cfg`, `RaftSmall.cfg` and `Raft-3.cfg` are after `Raft.tla`."""
    rest = config.stem.removeprefix(module.stem)
    return rest != config.stem and not rest[:1].islower()
