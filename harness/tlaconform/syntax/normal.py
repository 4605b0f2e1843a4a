"""A text for a tree that ignores how it was written, and a hash of that text.

Layout, comments, synonyms, the grouping of a conjunction or disjunction, the names of bound
variables, parameters and `LET` definitions, and proofs do not count. Lock files store the hash,
so any change to this text needs a new version of their format.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import fields

from tlaconform.syntax import proofs, tree
from tlaconform.syntax.tree import Bound, Expr, Node

_Scope = tuple[str, ...]
"""The bound names, outermost first. Each is written as its position here."""


def normal_form(node: Node) -> str:
    """The node as an ASCII S-expression; a definition's own name is part of it."""
    return _form(node, ())


def fingerprint(node: Node) -> str:
    """The SHA-256 of the normal form, in hexadecimal."""
    return hashlib.sha256(normal_form(node).encode("ascii")).hexdigest()


def _form(value: object, scope: _Scope) -> str:
    match value:
        case tree.Apply(name, args):
            return _list(_name(name, scope), *_forms(args, scope))
        case tree.Selection(parts):  # only the first part is a name of this scope
            rest = (_list(_spelling(part), *_forms(part.args, scope)) for part in parts[1:])
            return _list("Selection", _form(parts[0], scope), *rest)
        case tree.Junction(op):
            items = _forms(_flattened(value, op), scope)
            return items[0] if len(items) == 1 else _list(op, *items)
        case tree.Quantifier(kind, bounds, body):
            return _list(kind, *_binding(bounds, body, scope))
        case tree.SetMap(body, bounds) | tree.FunctionOf(bounds, body):
            return _list(type(value).__name__, *_binding(bounds, body, scope))
        case tree.Choose(bound, body) | tree.SetFilter(bound, body):
            return _list(type(value).__name__, *_binding([bound], body, scope))
        case tree.Lambda(params, body):
            return _list("Lambda", str(len(params)), _form(body, scope + _names(params)))
        case tree.Label(name, labelled, body):
            names = (_name(word, scope) for word in labelled)
            return _list("Label", json.dumps(name), *names, _form(body, scope))
        case tree.Let(units, body):
            return _let(units, body, scope)
        case proofs.AssumeProve():
            return _assume_prove(value, scope)
        case tree.Unit():
            return _unit(value, scope)
        case Node():
            return _by_fields(value, scope)
        case tuple():
            return _list(*_forms(value, scope))
    return json.dumps(value)


def _unit(unit: tree.Unit, scope: _Scope) -> str:
    local = ["local"] if getattr(unit, "local", False) else []
    match unit:
        case tree.OperatorDef(name, params, body):
            inner = _form(body, scope + _names(params))
            return _list("Operator", *local, _name(name, scope), _arities(params), inner)
        case tree.FunctionDef(name, bounds, body):
            return _list("Function", *local, _name(name, scope), *_binding(bounds, body, scope))
        case tree.Declaration(kind, declared):
            names = (_name(word, scope) for word in _names(declared))
            return _list(kind, *names, _arities(declared))
        case tree.Instance(module, substitutions, name, params):
            # The instantiated module picks up names by their spelling, so here it does count.
            inside = scope + _names(params)
            visible = [word for word in inside if word != name]
            texts = map(json.dumps, [module, visible])
            replaced = sorted(_forms(substitutions, inside))
            signature = _name(name, scope), _arities(params)
            return _list("Instance", *local, *signature, *texts, *replaced)
        case tree.Theorem(name, body):
            return _list("Theorem", json.dumps(name), _form(body, scope))
    return _by_fields(unit, scope)


def _let(units: tuple[tree.Unit, ...], body: Expr, scope: _Scope) -> str:
    forms = []
    declared: set[str] = set()
    for unit in units:
        if isinstance(unit, tree.Declaration):
            declared.update(_names(unit.names))
            scope += _names(unit.names)
            forms.append(_form(unit, scope))
        elif isinstance(unit, tree.OperatorDef | tree.FunctionDef | tree.Instance):
            scope += () if unit.name in declared else (unit.name,)
            forms.append(_form(unit, scope))
    return _list("Let", *forms, _form(body, scope))


def _assume_prove(claim: proofs.AssumeProve, scope: _Scope) -> str:
    forms = []
    for premise in claim.premises:
        if isinstance(premise, proofs.New):
            domain = _form(premise.domain, scope)
            forms.append(_list("New", premise.kind, _arities([premise.param]), domain))
            scope += (premise.param.name,)
        else:
            forms.append(_form(premise, scope))
    return _list("AssumeProve", json.dumps(claim.boxed), *forms, _form(claim.goal, scope))


def _binding(bounds: Iterable[Bound], body: Expr, scope: _Scope) -> list[str]:
    """Domains are outside the scope of the names. `x, y \\in S` is `x \\in S, y \\in S`."""
    forms = []
    inside = scope
    for bound in bounds:
        domain, count = _form(bound.domain, scope), len(bound.names)
        forms += [_list("tuple", str(count), domain)] if bound.is_tuple else [domain] * count
        inside += bound.names
    return [_list(*forms), _form(body, inside)]


def _flattened(expr: Expr, op: str) -> Iterator[Expr]:
    if isinstance(expr, tree.Junction) and (expr.op == op or len(expr.items) == 1):
        for item in expr.items:
            yield from _flattened(item, op)
    else:
        yield expr


def _by_fields(node: Node, scope: _Scope) -> str:
    values = (getattr(node, field.name) for field in fields(node) if field.compare)
    return _list(type(node).__name__, *_forms(values, scope))


def _name(name: str, scope: _Scope) -> str:
    return f"#{len(scope) - scope[::-1].index(name)}" if name in scope else json.dumps(name)


def _spelling(part: tree.Apply | tree.Selector) -> str:
    return json.dumps(part.name if isinstance(part, tree.Apply) else part.text)


def _names(params: Iterable[tree.Param]) -> _Scope:
    return tuple(param.name for param in params)


def _arities(params: Iterable[tree.Param]) -> str:
    return _list(*(str(param.arity) for param in params))


def _forms(values: Iterable[object], scope: _Scope) -> list[str]:
    return [_form(value, scope) for value in values]


def _list(*items: str) -> str:
    return f"({' '.join(items)})"
