"""Going down into an expression, to the part that settles its value or one place in that value."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from tlaconform.values.compare import differences, value_at
from tlaconform.values.model import FALSE, TRUE, Value
from tlaconform.why import parts
from tlaconform.why.attempts import Search, branch_taken, nearest
from tlaconform.why.parts import Part, State, values_of
from tlaconform.why.trail import Stop, Trail

_DEEPEST = 120
"""How many parts a way may go through, which only a recursion exceeds."""
_LOGICAL = (*parts.AND, *parts.OR, parts.NOT, parts.IMPLIES, parts.EXISTS, parts.FOR_ALL)


class Descent:
    """Explains the values of expressions in one state."""

    def __init__(self, state: State) -> None:
        self._state, self._depth = state, 0
        self.other_branches = 0
        """How many further branches the disjunctions on the way have, if they are all false."""

    def into(self, part: Part, keys: Sequence[Value] = ()) -> Trail:
        """The way to what gives the expression its value, at the place that the keys lead to."""
        self._depth += 1
        found = self._structure(part, keys) if self._depth < _DEEPEST else None
        return (Stop(part, is_value=True),) if found is None else found

    def below(self, failure: Trail) -> Trail:
        """The way to a false conjunct, continued where that denies or compares a structure."""
        last = failure[-1].part
        if last.builtin == parts.NOT and has_structure(denied := last.operands()[0]):
            return (*failure, *self.into(denied))
        sides = last.operands() if last.builtin == "=" else []
        for built in (each for each in sides if each.builtin in (parts.EXCEPT, parts.RECORD)):
            left, right = (each.value(self._state) for each in sides)
            if left is not None and right is not None and (found := differences(left, right)):
                way = self.into(built, found[0].keys)
                return (*failure, *takewhile(lambda stop: not stop.is_entered, way))
        return failure

    def _structure(self, part: Part, keys: Sequence[Value]) -> Trail | None:
        state, operator = self._state, part.builtin
        if part.kind == "argument" and part.inside:
            return self.into(part.inside, keys) if has_structure(part.inside) else None
        # The config may have given a definition another value than its body has.
        if part.inside and part.inside.value(state) == part.value(state):
            return (Stop(part, is_entered=True, is_value=True), *self.into(part.inside, keys))
        if operator in (parts.IF, parts.CASE):
            stop, branch = branch_taken(part, state)
            return (stop._replace(is_value=True), *(self._inner(branch, keys) if branch else ()))
        if operator in _LOGICAL:
            return self._true(part) if part.value(state) is TRUE else self._false(part)
        if operator in parts.SELECTIONS and part.operands()[0].definition:
            function, key = part.operands()
            if (value := key.value(state)) is not None:
                way = self.into(function, [value, *keys])
                is_at_key = any(stop.bound or stop.part.builtin == parts.PAIR for stop in way)
                return (Stop(part, is_value=True), *way) if is_at_key else None
        return self._component(part, keys) if keys else None

    def _inner(self, part: Part, keys: Sequence[Value]) -> Trail:
        """The same for a piece of what has been shown, to which a mere variable adds nothing."""
        return () if part.unfolded.kind == "variable" else self.into(part, keys)

    def _component(self, part: Part, keys: Sequence[Value]) -> Trail | None:
        """The way into what builds a record, a function or a tuple."""
        state, (key, *rest) = self._state, keys
        if part.builtin == parts.EXCEPT:
            return self._except(part, keys)
        if part.builtin == parts.RECORD:
            for field in part.operands():
                name, value = field.operands()
                if name.value(state) == key:
                    return (Stop(field, is_value=True), *self._inner(value, rest))
        if part.builtin in parts.FUNCTIONS:
            given = [key] if len(part.names) == 1 else key if isinstance(key, tuple) else []
            bound = tuple(zip(part.names, given, strict=False))
            if len(bound) == len(part.names) and bound in part.bindings(state):
                body = part.operands(values_of(bound))[0]
                return (Stop(part, bound, is_value=True), *self._inner(body, rest))
        return None

    def _except(self, part: Part, keys: Sequence[Value]) -> Trail | None:
        """The last clause that touches the place. If none does, the place is as in the base."""
        base, *clauses = part.operands()
        for clause in reversed(clauses):
            path = [each.value(self._state) for each in clause.operands()[0].operands()]
            if all(one == other for one, other in zip(path, keys, strict=False)):
                old = value_at(base.value(self._state), path)
                new = clause.operands(() if old is None else [old])[1]
                return (Stop(clause, is_value=True), *self._inner(new, keys[len(path) :]))
        return self.into(base, keys) if has_structure(base) else None

    def _false(self, part: Part) -> Trail | None:
        attempts = Search().attempts([part], self._state)
        if (attempt := nearest(attempts)) is None or not attempt.failure:
            return None
        self.other_branches += len(attempts) - 1
        return self.below(attempt.failure)

    def _true(self, part: Part) -> Trail:
        """A conjunction or `\\A` that holds has no one part that decides, so the way ends there."""
        state, operator = self._state, part.builtin
        if operator == parts.EXISTS:
            for bound in part.bindings(state):
                if (body := part.operands(values_of(bound))[0]).value(state) is TRUE:
                    return (Stop(part, bound), *self._formula(body))
        if operator in parts.OR:
            for branch in part.operands():
                if branch.value(state) is TRUE:
                    return self._formula(branch)
        if operator == parts.IMPLIES:
            condition, consequence = part.operands()
            deciding = condition if condition.value(state) is FALSE else consequence
            return (Stop(part, conditions=(condition,)), *self._formula(deciding))
        if operator == parts.NOT and has_structure(part.operands()[0]):
            return (Stop(part), *self.into(part.operands()[0]))
        if operator in parts.AND and len(part.operands()) == 1:
            return self._formula(part.operands()[0])
        return (Stop(part),)

    def _formula(self, part: Part) -> Trail:
        first, *rest = self.into(part)
        return (first._replace(is_value=False), *rest)


def has_structure(part: Part) -> bool:
    """Whether there is more to say about an expression than its value."""
    if part.inside and not part.operands():
        return has_structure(part.inside)
    built = (parts.IF, parts.CASE, parts.EXCEPT, parts.RECORD, *parts.FUNCTIONS, *_LOGICAL)
    return bool(part.inside) or part.builtin in built
