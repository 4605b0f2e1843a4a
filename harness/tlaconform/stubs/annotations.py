"""Shapes as Python annotations, with the classes and aliases that they need.

A record is a `TypedDict`, which reads as it would with no annotation. One that is in a set or is
a key must be hashable, so it is a frozen dataclass.
"""

from __future__ import annotations

import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from tlaconform.inference.usage import Layout
from tlaconform.stubs.shapes import Shape, Shapes
from tlaconform.stubs.stub import BUILTINS, IMPORTS, Stub, laid_out, render
from tlaconform.stubs.type_names import TypeNames, pascal_case, singular, usable_names
from tlaconform.values.names import python_name
from tlaconform.values.python_source import Snippet, brackets, quoted, union

_LONGEST_INLINE = 44
_MOST_LITERALS = 64


class Annotations:
    """Writes annotations. `places` holds every shape that will be asked for, with its name."""

    def __init__(
        self,
        shapes: Shapes,
        places: Iterable[tuple[str, Shape]],
        named_sets: Mapping[frozenset[str], str],
        taken: Collection[str],
    ) -> None:
        self.shapes = shapes
        self.names = TypeNames(taken)
        self.frozen: set[Layout] = set()
        self._taken = taken
        self._named_sets = named_sets
        self._hints: dict[Layout, Counter[str]] = defaultdict(Counter)
        self._variants: set[Layout] = set()
        self._record_names: dict[Layout, str] = {}
        self._kept: dict[Layout, str] = {}
        self._aliases: dict[str, Stub] = {}
        self._classes: list[Stub] = []
        self._frozen_dict = ""
        for hint, shape in places:
            self._survey(shape, hint, hashed=False)

    @property
    def stubs(self) -> list[Stub]:
        """The classes and then the aliases, since Python evaluates an alias where it stands."""
        return [*self._classes, *self._aliases.values()]

    def keep_names(self, classes: Mapping[Layout, str]) -> None:
        """The user's code names these classes, so a new record must not take their names."""
        for layout in self._hints:
            if name := classes.get(tuple(sorted(map(python_name, layout)))):
                self._kept[layout] = self.names.take(name, *self._candidate_names(layout))

    def spelled(self, name: str) -> str:
        """A built-in or imported name, with its module where the spec uses the bare one."""
        return f"{IMPORTS.get(name, 'builtins')}.{name}" if name in self._taken else name

    def of(self, shape: Shape, hint: str, *, hashed: bool = False) -> str:
        options = self._options(shape, hint, hashed)
        if not options or "Any" in shape.scalars:
            return self.spelled("Any")
        return self.brief(union(options), hint)

    def brief(self, code: Snippet, hint: str) -> str:
        """The annotation, or a name for it if it is long."""
        return self._alias(code, hint) if len(str(code)) > _LONGEST_INLINE else str(code)

    def record(self, layout: Layout) -> str:
        if layout not in self._record_names:
            name = self._kept.get(layout) or self.names.take(*self._candidate_names(layout))
            self._record_names[layout] = name
            fields = {field: self.shapes.fields[layout][field] for field in layout}
            if layout in self.frozen:
                self._dataclass(name, fields)
            else:
                self.typed_dict(name, fields, "A record of the spec.")
        return self._record_names[layout]

    def typed_dict(
        self, name: str, fields: Mapping[str, Shape], text: str, *, total: bool = True
    ) -> None:
        types = {field: self.of(shape, field) for field, shape in fields.items()}
        base = self.spelled("TypedDict")
        options = [] if total else ["total=False"]
        if all(map(_is_attribute, fields)):
            block = tuple(f"{field}: {annotation}" for field, annotation in types.items())
            head = f"class {name}({', '.join([base, *options])}):"
            self._classes.append(Stub("type", name, head, text, block))
        else:
            pairs = (
                f"{quoted(field)}: {quoted(annotation)}" for field, annotation in types.items()
            )
            call = brackets(f"{base}(", [quoted(name), brackets("{", pairs, "}"), *options], ")")
            self._classes.append(Stub("type", name, laid_out(call.after(f"{name} = ")), text))

    def frozen_dict(self) -> str:
        if not self._frozen_dict:
            name = self._frozen_dict = self.names.take("FrozenDict")
            head, *block = render("frozen_dict.py", name=name, spelled=self.spelled).splitlines()
            text = "A function that can be in a set, or be a key."
            self._classes.append(Stub("type", name, head, text, tuple(block)))
        return self._frozen_dict

    def _dataclass(self, name: str, fields: Mapping[str, Shape]) -> None:
        attributes = attributes_of(tuple(fields))
        block = tuple(
            f"{attributes[field]}: {self.of(shape, field, hashed=True)}"
            for field, shape in fields.items()
        )
        head = f"@{self.spelled('dataclass')}(frozen=True)\nclass {name}:"
        text = "A record of the spec that can be in a set, or be a key."
        self._classes.append(Stub("type", name, head, text, block))

    def _options(self, shape: Shape, hint: str, hashed: bool) -> list[Snippet]:
        """The members of a shape's union, in the order in which a value is tried against them."""
        part = singular(hint)

        def generic(name: str, *args: str) -> Snippet:
            return brackets(f"{self.spelled(name)}[", args, "]")

        scalars = shape.scalars | {"str"} if len(shape.strings) > _MOST_LITERALS else shape.scalars
        options = [Snippet(self.spelled(name)) for name in sorted(scalars)]
        if shape.strings and "str" not in scalars:
            literal = generic("Literal", *map(quoted, sorted(shape.strings)))
            named = self._named_sets.get(shape.strings)
            options.append(Snippet(self._alias(literal, singular(named))) if named else literal)
        if shape.elements:
            options.append(generic("frozenset", self.of(shape.elements, part, hashed=True)))
        if shape.items:
            options.append(generic("tuple", self.of(shape.items, part, hashed=hashed), "..."))
        if shape.positions:
            items = (self.of(position, part, hashed=hashed) for position in shape.positions)
            options.append(generic("tuple", *items))
        # A record that may have further fields fits no dataclass.
        named_records = [e for e in sorted(shape.records) if not hashed or e in self.frozen]
        options += (Snippet(self.record(layout)) for layout in named_records)
        if shape.entries:
            keys = self.of(shape.entries[0], f"{hint}Key", hashed=True)
            options.append(generic("Mapping", keys, self.of(shape.entries[1], part, hashed=hashed)))
        elif len(named_records) < len(shape.records):
            options.append(generic("Mapping", self.spelled("str"), self.spelled("Any")))
        return options

    def _alias(self, code: Snippet, hint: str) -> str:
        if str(code) not in self._aliases:
            word = next(iter(usable_names(Counter([hint]))), "Value")
            name = self.names.take(word, f"{word}Type")
            head = laid_out(code.after(f"{name} = "))
            self._aliases[str(code)] = Stub("type", name, head, "A type of the spec's values.")
        return self._aliases[str(code)].name

    def _survey(self, shape: Shape, hint: str, *, hashed: bool) -> None:
        """Note what each record is called where it occurs, and whether it must be hashable."""
        keys, values = shape.entries or (None, None)
        for inner in filter(None, (shape.elements, keys)):
            self._survey(inner, singular(hint), hashed=True)
        for inner in filter(None, (shape.items, *shape.positions, values)):
            self._survey(inner, singular(hint), hashed=hashed)
        if len(shape.records) > 1:
            self._variants |= shape.records
        for layout in sorted(shape.records):
            freezes = hashed and layout in self.shapes.whole and layout not in self.frozen
            is_new = layout not in self._hints
            self._hints[layout][hint] += 1
            if freezes:
                self.frozen.add(layout)
            for field in layout if is_new or freezes else ():
                inner = self.shapes.fields[layout][field]
                self._survey(inner, field, hashed=layout in self.frozen)

    def _candidate_names(self, layout: Layout) -> list[str]:
        mentions = self.shapes.vocabulary.fields
        fields = [pascal_case(field) for field in sorted(layout, key=lambda name: -mentions[name])]
        told = usable_names(self._hints[layout])
        words = told or [f"{field}Record" for field in fields]
        candidates = [*words, *(f"{word}Record" for word in told[:1])]
        candidates += [f"{words[0]}With{field}" for field in fields[::-1]]
        tags = sorted(self.shapes.vocabulary.tags.get(layout, ()))
        tag = re.sub(r"\W", "", "Or".join(e[:1].upper() + e[1:] for e in tags), flags=re.ASCII)
        if layout in self._variants and 0 < len(tag) < 20:
            candidates.insert(0, tag + words[0] if tag[0].isalpha() else words[0] + tag)
        return candidates


def attributes_of(layout: Layout) -> dict[str, str]:
    """The attribute for each field of a dataclass, by the rules that pair them again."""
    usual = {field: python_name(field) for field in layout}
    users = Counter(usual.values())
    spelled = {
        f: name if users[name] == 1 and name not in BUILTINS else f for f, name in usual.items()
    }
    return {
        field: name if _is_attribute(name) and name not in BUILTINS else f"{name}_"
        for field, name in spelled.items()
    }


def _is_attribute(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("__")
