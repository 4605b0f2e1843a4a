"""A spec together with its config and the TLC that will run it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from tlaconform.errors import Location, TlaconformError, suggestion
from tlaconform.project import java_code
from tlaconform.project.inputs import (
    by_name,
    read_config,
    require_libraries,
    search_with,
)
from tlaconform.project.pluscal import Algorithm, TranslationError, untranslated, with_translations
from tlaconform.project.settings import Settings
from tlaconform.syntax.ascii import to_ascii
from tlaconform.syntax.config import Assignment, Config, Override, parse_config
from tlaconform.syntax.levels import ACTION, CONSTANT, Levels
from tlaconform.syntax.meaning import Meanings
from tlaconform.syntax.modules import COMMUNITY_MODULES, LoadedModule, Search, Spec, load_spec
from tlaconform.syntax.names import (
    Binding,
    Declared,
    Definition,
    Local,
    Scope,
    dependencies,
    root_scope,
)
from tlaconform.syntax.source import Source
from tlaconform.syntax.tree import NOWHERE, Apply, OperatorDef, Param, Selection, walk
from tlaconform.tlc.java import find_javas
from tlaconform.tlc.locate import find_tlc

if TYPE_CHECKING:
    from tlaconform.tlc.link_pool import Variants

_READERS = frozenset(("IOUtils", "Json", "CSV"))
_IMPURE = "Random", "TLCGet", "TLCSet", "JavaTime", "Trace", "IOExec", "IOEnvExec", "CSVWrite"
"""How the names of those operators start whose values TLC takes from outside the state."""
_NO_VALUE = "defaultInitValue"
"""The constant that the PlusCal translator declares, and would add to the config."""


class Model:
    """Reads and resolves everything up front, so that bad input is refused before TLC starts."""

    def __init__(
        self, settings: Settings, variants: Variants | None = None, *, config: Config | None = None
    ) -> None:
        """A `config` takes the place of the one that the settings name."""
        settings.require_what_tlc_takes()
        self.settings = settings
        self.variants = variants
        """The specs that it may share TLC's classes with."""
        self.tlc = find_tlc(settings.jar)
        self.replacements = by_name(settings.modules)
        self.algorithms: list[Algorithm] = []
        """The PlusCal algorithms that had to be translated, as their modules were written."""
        self.spec = self._load()
        self.scope: Scope = root_scope(self.spec)
        self.config = config or self._read_config()
        self._replaced: dict[Binding, Binding] = {}
        self._replaced_in_text: dict[int, Binding] = {}
        """By the `id` of a definition's tree, what replaces it wherever its bare name is used."""
        self._replaced_in_instances: dict[int, Binding] = {}
        """The same for `Op <- [Module] Other`, which replaces `I!Op` as well."""
        self._note_replacements()
        self.levels = Levels(self.in_effect)
        self.chosen_actions = {name.rpartition("!")[2] for name in settings.actions}
        """The names of the definitions that the user calls actions, in whichever instance."""
        self._require_chosen_actions()

    @property
    def modules(self) -> list[LoadedModule]:
        """The modules that TLC does not bring."""
        return [module for module in self.spec.modules.values() if not module.standard]

    @property
    def files(self) -> dict[str, str]:
        """The file of each module, as messages name it."""
        return {module.name: module.source.name for module in self.modules}

    @property
    def texts(self) -> list[tuple[str, str]]:
        """The name and the text of each module, for a key of the cache."""
        return [(module.name, module.source.text) for module in self.modules]

    @property
    def cache_key(self) -> object:
        """All that the user's files and settings add to TLC's results."""
        settings = self.settings
        sampling = settings.sampling if settings.simulate else settings.max_states
        own = settings.spec.stem, sampling, settings.actions, settings.choices, settings.auto
        return self.texts, self.config.source.text, *own

    @property
    def is_cached(self) -> bool:
        """No hash of ours covers the files and the environment that a spec or Java may read."""
        reads_files = _READERS.intersection(self.spec.modules) or java_code.options_name_files()
        return self.settings.cache and not (reads_files or self._reads_outside)

    @cached_property
    def _reads_outside(self) -> bool:
        """It looks at the text first, to spare the usual run a walk through every tree."""
        has_word = any("TLCGet" in text for _, text in self.texts)
        return has_word and self.meanings.reads_outside

    @property
    def start_location(self) -> Location:
        """Where the initial states are defined, as nearly as the config tells."""
        names = (*self.config.names("INIT"), "Init", *self.config.names("SPECIFICATION"))
        for each in map(self.scope.lookup, names):
            if isinstance(each, Definition):
                where = each.module.locate(each.unit)
                return Location(where.file, where.line)
        return Location(self.spec.root.source.name)

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings(self.scope, self.config, self.in_effect)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        names = self.scope.names.items()
        return tuple(n for n, each in names if isinstance(each, Declared) and each.is_variable)

    @cached_property
    def constants(self) -> tuple[str, ...]:
        """The names of the values that the config decides."""
        found = []
        for name in dict.fromkeys(entry.name for entry in self.config.constants):
            binding = self.scope.lookup(name)
            plain = (isinstance(binding, Declared) and not binding.param.arity) or (
                isinstance(binding, Definition)
                and not (binding.params or binding.module.standard)
                and not getattr(binding.unit, "local", False)
            )
            if plain and self.levels.of_binding(binding) == CONSTANT:
                found.append(name)
        return tuple(found)

    @cached_property
    def class_path(self) -> list[Path]:
        """Jars and folders that may hold Java code for a module's operators."""
        places = [self.settings.spec.parent, *self.settings.libraries]
        community = self.tlc.community_modules
        if community and any(Path(each.source.name).parent == community for each in self.modules):
            places.append(community)
        return [*filter(java_code.may_hold_java, dict.fromkeys(places))]

    @cached_property
    def tools_digest(self) -> str:
        """A hash of all the Java code that takes part. Which of it loads depends on the Java."""
        digest = hashlib.sha256(self.tlc.digest.encode())
        places = [*self.class_path, *java_code.linked_places([self.tlc.jar, *self.class_path])]
        for place in places:
            for data in java_code.contents(place):
                digest.update(data)
        if places:
            digest.update(ascii([java.version for java in find_javas()]).encode())
        return digest.hexdigest()

    def is_in_library(self, module: LoadedModule) -> bool:
        """Whether the module is someone else's: it comes from a jar, or is a community module."""
        folder = Path(module.source.name).parent
        is_elsewhere = folder in self.settings.libraries and folder != self.settings.spec.parent
        return folder.is_file() or (is_elsewhere and module.name in COMMUNITY_MODULES)

    def unused_actions(self, used: Iterable[str]) -> list[str]:
        """The actions that none of the named definitions is, or is built from."""
        roots = [*filter(None, map(self.scope.lookup, used))]
        reached = {*roots, *dependencies(roots)}
        return [
            name
            for name, each in self.scope.names.items()
            if isinstance(each, Definition) and each not in reached
            if self.levels.of_binding(each) == ACTION
        ]

    def in_effect(self, binding: Binding) -> Binding:
        """What the config puts in the place of a definition or a constant, or else itself."""
        if binding in self._replaced or not isinstance(binding, Definition):
            return self._replaced.get(binding, binding)
        unit = id(binding.unit)
        if unit in self._replaced_in_instances:
            return self._replaced_in_instances[unit]
        return binding if binding.is_member else self._replaced_in_text.get(unit, binding)

    def random_operators(self, bindings: Iterable[Binding]) -> list[str]:
        """Those of TLC's operators, such as `RandomElement`, that these bindings depend on."""
        return [
            each.name
            for each in dependencies(bindings, self.in_effect)
            if isinstance(each, Definition) and each.module.standard
            if each.name.startswith("Random")
        ]

    def variables_in(self, bindings: Iterable[Binding]) -> list[str] | None:
        """The variables that these bindings depend on; None if more than the state has a say."""
        used = dependencies(bindings, self.in_effect)
        if any(isinstance(each, Definition) and self._is_impure(each) for each in used):
            return None
        return [each.param.name for each in used if isinstance(each, Declared) and each.is_variable]

    def _is_impure(self, definition: Definition) -> bool:
        is_foreign = definition.module.standard or self.is_in_library(definition.module)
        return is_foreign and definition.name.startswith(_IMPURE)

    @property
    def config_names(self) -> set[str]:
        """The definitions that the config refers to."""
        names = {word.text for words in self.config.sections.values() for word in words}
        return names | {each.target for each in self.config.constants if isinstance(each, Override)}

    @property
    def replacing(self) -> list[Binding]:
        """The definitions on the right of the config's `<-`."""
        names = (each.target for each in self.config.constants if isinstance(each, Override))
        return [*filter(None, map(self.scope.lookup, names))]

    def named(self, keyword: str) -> Apply | Selection | None:
        """The one name that the config gives after a keyword such as `INIT`."""
        return next(map(name_as_expression, self.config.names(keyword)), None)

    def is_declared(self, name: str) -> bool:
        """Whether the spec leaves the value of this name to the config."""
        return isinstance(self.scope.lookup(name), Declared)

    def binding_of(self, name: str) -> Binding | None:
        """What a name in the config stands for."""
        return self.scope.binding_of(name_as_expression(name))

    def _load(self) -> Spec:
        settings, search = self.settings, self._search()
        load = partial(load_spec, settings.cases or settings.spec)
        spec = load(search)
        try:
            translated = with_translations(spec, load, search, self.tlc)
        except TranslationError:
            if settings.cases in (None, settings.spec):
                raise
            return spec  # operators can do without an algorithm that is only a sketch
        self.algorithms += untranslated(spec)
        return translated

    def _search(self) -> Search:
        settings = self.settings
        replacements = dict(self.replacements)
        require_libraries(settings.libraries)
        folders: tuple[Path, ...] = ()
        if settings.cases:  # it must extend this very spec, not a namesake beside itself
            folders = (settings.spec.parent,)
            if settings.spec.stem not in replacements:
                replacements[settings.spec.stem] = self._own_text(settings.spec)
        search = search_with(self.tlc, folders + settings.libraries)
        return replace(search, replacements=replacements, prepare=to_ascii)

    def _own_text(self, path: Path) -> Source:
        root = load_spec(path, Search(), strict=False)
        if root.root.name != path.stem:
            raise root.problems[0]
        return root.root.source

    def _read_config(self) -> Config:
        settings = self.settings
        usual = (settings.cases or settings.spec).with_suffix(".cfg")
        source = read_config(settings, self.spec)
        if source is None and not settings.cases:
            raise TlaconformError(
                f"there is no config {usual.name} beside this spec",
                location=Location(str(settings.spec)),
                fix="name one with --config; or let `tlaconform init` find or write one;"
                " to check operators instead, add --cases auto",
            )
        config = parse_config(source or Source(str(usual), ""))
        is_open = self.algorithms and isinstance(self.scope.lookup(_NO_VALUE), Declared)
        if is_open and all(each.name != _NO_VALUE for each in config.constants):
            entry = Assignment(_NO_VALUE, "", f"{_NO_VALUE} = {_NO_VALUE}", NOWHERE)
            config = replace(config, constants=(*config.constants, entry))
        return config

    def _require_chosen_actions(self) -> None:
        if not (self.chosen_actions and self.variables):
            return
        nodes = (node for each in self.modules for node in walk(each.tree))
        defined = {node.name for node in nodes if isinstance(node, OperatorDef | Param)}
        if unknown := min(self.chosen_actions - defined, default=None):
            raise TlaconformError(
                f"{unknown} is to be an action, and the spec has no such definition",
                location=Location(self.spec.root.source.name),
                fix=suggestion(unknown, defined) or "name a definition that Next uses",
            )

    def _note_replacements(self) -> None:
        for entry in self.config.constants:
            module = self.spec.modules.get(entry.module, self.spec.root)
            binding = self.scope.spaces.scope(module).lookup(entry.name)
            target = self.scope.lookup(entry.target) if isinstance(entry, Override) else Local()
            if binding is None or target is None:
                continue  # TLC says what is wrong with it
            if isinstance(binding, Definition) and entry.module:
                self._replaced_in_instances[id(binding.unit)] = target
                continue
            self._replaced[binding] = target
            if isinstance(binding, Definition) and binding.scope.spaces is self.scope.spaces:
                self._replaced_in_text[id(binding.unit)] = target


def name_as_expression(name: str) -> Apply | Selection:
    """A name from a config, which may reach into instances: `Inner!Limit`."""
    parts = tuple(map(Apply, name.split("!")))
    return parts[0] if len(parts) == 1 else Selection(parts)
