"""Putting the lines of a log in the spec's names. A name that it lacks is an error."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import product

from tlaconform.actions.machine import Machine
from tlaconform.driving.declared import Declared
from tlaconform.errors import Location, TlaconformError, closest
from tlaconform.project.model import Model
from tlaconform.statespace.calls import STUTTER, Action
from tlaconform.syntax.levels import STATE
from tlaconform.syntax.names import definitions
from tlaconform.traces.foreign.json_values import JsonValues, Malformed
from tlaconform.traces.foreign.log import KEYS, NO_RESULT, Entry, unreadable
from tlaconform.validation.lines import Given, Line, LoggedCall, Part, ShownState
from tlaconform.validation.remarks import Omitted, refuse_misplaced, refuse_misspelt
from tlaconform.values.loose import Loose
from tlaconform.values.model import Value
from tlaconform.values.names import python_name
from tlaconform.values.paths import parse_path


class _Unknown(Exception):
    """Its arguments are the message and the fix."""


class Names:
    """Turns entries into lines. `values` reads the results that `returns` judges.

    The run has one log if it `is_alone`.
    """

    def __init__(self, machine: Machine, values: JsonValues, *, is_alone: bool) -> None:
        self._machine, self._is_alone = machine, is_alone
        self.named_choices: list[str] = []
        """Those that the lines name, and that a machine has only if it is told of them."""
        self._values, self._variables = values, machine.model.variables
        self._definitions = _shown_definitions(machine.model)
        self._actions = {STUTTER: Action(STUTTER)} | machine.actions
        self._action_names = tuple(self._actions)
        self._initial = ("Init", *machine.model.config.names("INIT"))
        self._returns = Declared.among(machine.declarations).returns
        self._choices: dict[str, dict[str, None]] = {name: {} for name in self._actions}
        self._judges: dict[str, set[str]] = {name: set() for name in self._actions}
        """For each action, the entries of `returns` that may give its result."""
        self._not_always_judged = {STUTTER}
        """The actions with some step that no entry of `returns` covers."""
        self._passed: dict[tuple[str, str], int] = {}
        """By action and choice, the position of the argument that the choice is passed as."""
        for site in machine.sites:
            for (action, slots), (choice, slot) in product(site.frames, site.choices):
                if slot in slots:
                    self._passed[action.name, choice] = slots.index(slot)
            chain = [action.name for action, _ in site.frames]
            choices = dict.fromkeys([*(name for name, _ in site.choices), *site.picks])
            if self._returns.keys().isdisjoint(chain):
                self._not_always_judged.update(chain)
            for name in chain:
                self._choices[name] |= choices
                self._judges[name] |= self._returns.keys() & chain
        params = (name for action in self._actions.values() for name in action.params)
        self._has_own_time = "time" in (*self._variables, *params)
        self._calls: dict[LoggedCall, LoggedCall] = {}
        """One object for equal calls, since a long log has the same ones many times."""
        self._plain_calls: dict[object, LoggedCall] = {}
        self._with_results: dict[str, None] = {}
        self._without_results: dict[str, Line] = {}
        self._without_arguments: dict[str, None] = {}

    def is_initial(self, entry: Entry) -> bool:
        """Whether an entry gives the initial state, if it is the first of its log."""
        if entry.action is None:
            return bool(entry.keys or entry.remarks)
        return self._is_init(entry.action)

    def line(self, file: str, entry: Entry, *, is_initial: bool = False) -> Line:
        try:
            state, call = self._state(entry), None if is_initial else self._call(entry)
            if entry.remarks or self._has_own_time:
                self._check_remarks(entry, call, state)
            if call is None:
                _require_state_alone(entry)
                return Line(file, entry.line, None, state, timing=entry.timing)
            if entry.raised:
                return Line(file, entry.line, call, (), None, True, entry.timing, entry.raised)
            line = Line(file, entry.line, call, state, None, entry.is_refused, entry.timing)
            if entry.result is not NO_RESULT and not entry.is_refused:
                line.result = self._result(call.action, entry, line.never_returned)
            elif not (entry.is_refused or line.never_returned):
                self._without_results.setdefault(call.action, line)
            return line
        except _Unknown as error:
            raise _located(error, Location(file, entry.line)) from None
        except Malformed as error:
            raise unreadable(error, Location(file, entry.line)) from None

    def lacking_results(self) -> Iterator[Line]:
        """The first line of each action that `returns` is to judge, and that never has a result."""
        used = self._used_returns()
        for name, line in self._without_results.items():
            if name not in self._not_always_judged and self._judges[name].isdisjoint(used):
                yield line

    def notices(self) -> Iterator[str]:
        """What the lines so far leave unchecked of their calls, and of `returns`."""
        if unjudged := [name for name in self._with_results if not self._judges[name]]:
            yield f"the `result` of {', '.join(unjudged)} is not checked: `returns` would judge it"
        judged = [name for name in self._with_results if self._judges[name]]
        if partly := [name for name in judged if name in self._not_always_judged]:
            yield f"the `result` of {', '.join(partly)} is checked only for steps in `returns`"
        if lacking := [name for name in judged if name in self._without_results]:
            yield f"some lines of {', '.join(lacking)} have no `result`"
        used = self._used_returns()
        if unused := [name for name in self._returns if name not in used]:
            yield f"no line has a `result` for `returns` to judge: {', '.join(unused)}"
        if self._without_arguments:
            yield f"some lines of {', '.join(self._without_arguments)} have no `args`"

    def _used_returns(self) -> set[str]:
        return set[str]().union(*(self._judges[name] for name in self._with_results))

    def _is_init(self, word: str) -> bool:
        return not _meant(word, self._action_names) and bool(_meant(word, self._initial))

    def _state(self, entry: Entry) -> ShownState:
        parts = _parts(tuple(entry.state), self._variables, self._definitions)
        return tuple(zip(parts, entry.state.values(), strict=True))

    def _check_remarks(self, entry: Entry, call: LoggedCall | None, state: ShownState) -> None:
        """Format 1 has no key for a time or an outcome, so there less is asked of a remark."""
        shown = {part.variable for part, _ in state}
        hidden = tuple(name for name in self._variables if name not in shown)
        keys = KEYS[entry.format] - entry.keys
        omitted = Omitted(keys, hidden, is_among_others=not self._is_alone)
        if call:
            omitted = self._with_call(omitted, entry, call)
        elif entry.action is None:
            omitted = omitted._replace(actions=self._action_names)
        if "time" in entry.keys and "time" in (*omitted.variables, *omitted.params):
            raise _Unknown(
                "`time` may be when the step happened, or the spec's own `time`",
                'give the spec\'s under "state" or "args"; or give the line a "start" and an "end"',
            )
        refuse_misspelt(entry.remarks, omitted)
        _refuse_variables(entry, shown, self._variables)
        if entry.format > 1:
            refuse_misplaced(entry.remarks, omitted)

    def _with_call(self, omitted: Omitted, entry: Entry, call: LoggedCall) -> Omitted:
        action, given = call.action, {place for place, _, _ in call.given}
        params = self._actions[action].params
        choices = (name for name in self._choices[action] if name not in given)
        never_ends = bool(entry.timing and entry.timing.never_ends)
        is_step = not (never_ends or entry.is_refused or entry.raised)
        is_judged, has_result = bool(self._judges[action]), entry.result is not NO_RESULT
        return omitted._replace(
            action=action,
            params=tuple(name for at, name in enumerate(params) if at not in given),
            choices=tuple(
                name
                for name in choices
                if name not in params and self._passed.get((action, name)) not in given
            ),
            end=never_ends,
            outcome=is_step and not (is_judged and has_result),
            result=is_step and is_judged and not has_result,
        )

    def _result(self, action: str, entry: Entry, never_returned: bool) -> Loose | None:
        is_judged = bool(self._judges[action])
        if entry.result is None and (never_returned or not is_judged):
            return None
        self._with_results[action] = None
        return self._values.read(entry.result) if is_judged else None

    def _call(self, entry: Entry) -> LoggedCall | None:
        if entry.action is None:
            return None
        if self._is_init(entry.action):
            raise _Unknown("only the first line can be the initial state", "keep one run in a log")
        name = _one(entry.action, self._action_names, "action", "the spec")
        if not (entry.choices or isinstance(entry.args, dict)):  # most lines, which repeat
            key = name, entry.args
            return self._plain_calls.get(key) or self._plain_calls.setdefault(
                key, self._new_call(name, entry)
            )
        return self._new_call(name, entry)

    def _new_call(self, name: str, entry: Entry) -> LoggedCall:
        for word in entry.choices:
            self._add_if_nameable(name, _path(word, "choice")[0])
        choices = _renamed(entry.choices, tuple(self._choices[name]), "choice", name)
        args = self._arguments(name, entry)
        call = LoggedCall(
            name,
            tuple([(at, value) for at, keys, value in args if not keys]),
            tuple([(choice, value) for choice, keys, value in choices if not keys]),
            tuple([Given(*given) for given in (*args, *choices) if given[1]]),
        )
        return self._calls.setdefault(call, call)

    def _add_if_nameable(self, action: str, word: str) -> None:
        """An `\\E` in a guard becomes a choice once a line names it."""
        machine, entry = self._machine, f"{action}.{word}"
        if _meant(word, tuple(self._choices[action])) or entry in self.named_choices:
            return
        self.named_choices.append(entry)
        for names in machine.nameable.by_site(machine.sites, [entry]).values():
            self._choices[action] |= dict.fromkeys(sorted(names))

    def _arguments(self, name: str, entry: Entry) -> list[tuple[int, tuple[Value, ...], Loose]]:
        params = self._actions[name].params
        if params and not entry.args:
            self._without_arguments[name] = None
        if isinstance(entry.args, dict):
            named = _renamed(entry.args, params, "parameter", name)
            return [(params.index(param), keys, value) for param, keys, value in named]
        if entry.args is not None and len(entry.args) != len(params):
            by_name = ", ".join(each for each in self._choices[name] if each not in params)
            raise _Unknown(
                f"{name} takes {len(params)} argument(s), and this line gives {len(entry.args)}",
                f"give [{', '.join(params)}] as args, or leave args out"
                + (f"; under choices you can name {by_name}" if by_name else ""),
            )
        return [(at, (), value) for at, value in enumerate(entry.args or ())]


def _require_state_alone(entry: Entry) -> None:
    """For the initial state, and for a line without an action."""
    has_outcome = entry.is_refused or entry.raised or entry.result not in (NO_RESULT, None)
    is_about_call = entry.args or entry.choices or has_outcome
    if entry.action is not None and is_about_call:
        message = "the initial state takes no arguments, and has no outcome"
        raise _Unknown(message, "give its variables as state")
    # A line with nothing but other keys is more likely a step in another format than any step.
    is_foreign = not entry.state and (entry.remarks or not entry.keys <= KEYS[1])
    if entry.action is None and (is_about_call or is_foreign):
        raise Malformed("it needs an action, or else a state alone")


def _located(error: _Unknown, where: Location) -> TlaconformError:
    message, fix = error.args
    return TlaconformError(message, location=where, fix=fix)


def _shown_definitions(model: Model) -> tuple[str, ...]:
    """The definitions whose values a line may give: those without parameters, about one state."""
    level = model.levels.of_binding
    return tuple(d.name for d in definitions(model.scope) if not d.params and level(d) == STATE)


@lru_cache(4096)
def _parts(
    words: tuple[str, ...], variables: tuple[str, ...], defined: tuple[str, ...]
) -> tuple[Part, ...]:
    """What the keys of a line's `state` name. A variable goes before a definition."""
    parts: list[Part] = []
    for word in words:
        name, keys = _path(word, "variable")
        is_defined = name in defined or (_meant(name, defined) and not _meant(name, variables))
        part = Part(_one(name, defined if is_defined else variables, "variable", "the spec"), keys)
        if part in parts:
            what = word[:100] if part.keys else f"the variable {part.variable}"
            raise _Unknown(f"this line gives {what} twice", "give it once")
        parts.append(part)
    return tuple(parts)


@lru_cache(4096)
def _path(word: str, kind: str) -> tuple[str, tuple[Value, ...]]:
    """The name that a key of a line starts with, and the keys of the part that it names."""
    if "[" not in word and "." not in word:
        return word, ()
    fix = f'write a {kind}, then any of .field, [1], [n1] and ["any text"], as in log[n1][2].term'
    try:
        name, keys = parse_path(word)
    except ValueError as error:
        raise _Unknown(f"{word[:100]!r} is no part of a {kind}: {error}", fix) from None
    if None in keys:
        raise _Unknown(f"{word[:100]!r} names more than one part of a {kind}", fix)
    return name, tuple(key for key in keys if key is not None)


def _refuse_variables(entry: Entry, state: Collection[str], variables: tuple[str, ...]) -> None:
    """A variable anywhere but under `state` would be taken for a remark, and not be checked."""
    for key, value in entry.remarks.items():
        inner = value if type(value) is dict else ()
        meant = _meant(key.partition("[")[0], variables)
        if meant and (meant[0] not in state or "[" in key):
            raise _Unknown(
                f"{key} is a variable of the spec, so it belongs under `state`",
                f'write "state": {{"{key}": ...}}; or rename the key, if it means something else',
            )
        named = [name for name in inner if _meant(name.partition("[")[0], variables)]
        if named and not state and 2 * len(named) >= len(inner):
            raise _Unknown(
                f"{named[0]} is a variable of the spec, so it belongs under `state`",
                f'write "state" in place of "{key[:100]}"',
            )


def _renamed(
    given: dict[str, Loose], names: tuple[str, ...], kind: str, owner: str
) -> list[tuple[str, tuple[Value, ...], Loose]]:
    """Each value with the spec's name, and the keys of its part if it is not the whole."""
    renamed: dict[tuple[str, tuple[Value, ...]], Loose] = {}
    for word, value in given.items():
        first, keys = _path(word, kind)
        if (name := _one(first, names, kind, owner), keys) in renamed:
            raise _Unknown(f"this line gives the {kind} {name} twice", "give it once")
        renamed[name, keys] = value
    return [(name, keys, value) for (name, keys), value in renamed.items()]


def _one(word: str, names: tuple[str, ...], kind: str, owner: str) -> str:
    meant = _meant(word, names)
    if len(meant) > 1:
        raise _Unknown(f"{word} may be {' or '.join(meant)}", "use the spec's own spelling")
    if not meant:
        known = [name for name in names if name != STUTTER]
        near = closest(word[:100], known)
        listed = f"its {kind}s are {', '.join(known)}" if known else "leave it out"
        raise _Unknown(
            f"{owner} has no {kind} {word[:100]!r}", f"is it {near}?" if near else listed
        )
    return meant[0]


@cache
def _meant(word: str, names: Collection[str]) -> list[str]:
    """The names that a word is, or else is the Python name of, with or without the instance."""
    if word in names:
        return [word]
    for spelled in (names, [name.rpartition("!")[2] for name in names]):
        found = [
            name
            for name, own in zip(names, spelled, strict=True)
            if word == own or word.removesuffix("_") == python_name(own).removesuffix("_")
        ]
        if found:
            return [*dict.fromkeys(found)]
    return []
