"""Tree to text. What is printed parses back to an equal tree; comments are not in the tree.

Text may have several lines, and is only right as a block: each of its lines must start in the
same column. `_beside` joins texts so that this holds.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from tlaconform.syntax import proofs, tree
from tlaconform.syntax.operators import OPERATORS, OperatorSymbol
from tlaconform.syntax.tokens import ESCAPES
from tlaconform.syntax.tree import Apply, Expr, Node, Unit

_ESCAPED = {ord(character): f"\\{letter}" for letter, character in ESCAPES.items()}
_OPEN_ENDED = (tree.If, tree.Let, tree.Quantifier, tree.Choose, tree.Label, tree.Lambda)
_LIKE_A_BOUND = re.compile(r"(\w+|<<.*?>>) \\in ", re.DOTALL)


def print_module(module: tree.Module) -> str:
    """The module as a whole file."""
    return print_unit(module) + "\n"


def print_expression(expr: Expr) -> str:
    """The expression, from column 0. To embed it, indent all its lines alike."""
    return _case(expr) if isinstance(expr, tree.Case) else _text(expr)


def print_unit(unit: Unit) -> str:
    """A definition, declaration or other unit, from column 0."""
    local = "LOCAL " if getattr(unit, "local", False) else ""
    match unit:
        case tree.Module(name, extends, units):
            imports = [f"EXTENDS {_commas(extends)}"] if extends else []
            # Without the dashes, SANY could not read a named theorem after a nested module.
            texts = [
                _text(inner) + ("\n----" if isinstance(inner, tree.Module) else "")
                for inner in units
            ]
            return "\n\n".join([f"---- MODULE {name} ----", *imports, *texts, "===="])
        case tree.Declaration(kind, names):
            return f"{kind} {_commas(names)}"
        case tree.OperatorDef(name, params, body):
            return _definition(local + print_signature(name, params), body)
        case tree.FunctionDef(name, bounds, body):
            return _definition(_beside(local, name, "[", _commas(bounds), "]"), body)
        case tree.Instance(module, substitutions, name, params):
            named = f"{print_signature(name, params)} == " if name else ""
            replaced = _beside(" WITH ", _commas(substitutions)) if substitutions else ""
            return _beside(local, named, "INSTANCE ", module, replaced)
        case tree.Assume(name, body, axiom):
            return _beside("AXIOM " if axiom else "ASSUME ", name and f"{name} == ", body)
        case tree.Theorem(name, body, proof):
            return _proved(_beside("THEOREM ", name and f"{name} == ", body), proof)
        case tree.UseOrHide(kind, facts):
            return _beside(kind, facts)
    raise TypeError(f"not a unit: {type(unit).__name__}")


def _text(node: Node) -> str:
    match node:
        case Apply() | tree.Junction():
            return _operation(node)
        case tree.Number(value):
            return str(value) if value >= 0 else f"({value})"
        case tree.Decimal(text):
            return text
        case tree.String(value):
            return f'"{value.translate(_ESCAPED)}"'
        case tree.At():
            return "@"
        case tree.Selection(parts):
            return _joined("!", map(_selector, parts))
        case tree.Index(function, args):
            return _beside(_operand(function), "[", _items(args), "]")
        case tree.FieldAccess(record, name):
            return _beside(_operand(record), ".", name)
        case tree.Case():  # or it would take the arms of a `CASE` around it
            return _beside("(", _case(node), ")")
        case tree.Subscripted(kind, action, subscript):
            return _subscripted(kind, action, subscript)
        case Unit():
            return print_unit(node)
    return _open_ended(node) or _bracketed(node) or _part(node) or _proof_part(node)


def _open_ended(node: Node) -> str:
    match node:
        case tree.If(condition, then, otherwise):
            lines = [_beside("IF ", condition), _beside("THEN ", then), _beside("ELSE ", otherwise)]
            return ("\n" if any("\n" in line for line in lines) else " ").join(lines)
        case tree.Let(units, body):
            return _beside("LET ", "\n".join(map(_text, units))) + "\n" + _beside("IN  ", body)
        case tree.Quantifier(kind, bounds, body):
            return _beside(kind, " ", _commas(bounds), " : ", body)
        case tree.Choose(bound, body):
            return _beside("CHOOSE ", bound, " : ", body)
        case tree.Lambda(params, body):
            return _beside("LAMBDA ", _commas(params), " : ", body)
        case tree.Label(name, params, body):
            return _beside(name, f"({', '.join(params)})" if params else "", " :: ", body)
    return ""


def _bracketed(node: Node) -> str:
    match node:
        case tree.SetOf(items):
            return _beside("{", _items(items), "}")
        case tree.SetFilter(bound, body):
            return _beside("{", bound, " : ", body, "}")
        case tree.SetMap(body, bounds):
            return _beside("{", _items([body]), " : ", _commas(bounds), "}")
        case tree.TupleOf(items):
            return _beside("<<", _commas(items), ">>")
        case tree.FunctionOf(bounds, body):
            return _beside("[", _commas(bounds), " |-> ", body, "]")
        case tree.FunctionSet(domain, codomain):
            return _beside("[", _items([domain]), " -> ", codomain, "]")
        case tree.RecordOf(fields) | tree.RecordSet(fields):
            link = " |-> " if isinstance(node, tree.RecordOf) else " : "
            return _beside("[", _commas(_beside(f.name, link, f.value) for f in fields), "]")
        case tree.Except(base, updates):
            return _beside("[", _items([base]), " EXCEPT ", _commas(updates), "]")
    return ""


def _part(node: Node) -> str:
    match node:
        case tree.Param(name, arity):
            if name in OPERATORS:
                return _symbolic(OPERATORS[name], ["_"] * arity, " ")
            return f"{name}({', '.join('_' * arity)})" if arity else name
        case tree.Bound(names, domain, is_tuple):
            pattern = f"<<{', '.join(names)}>>" if is_tuple else ", ".join(names)
            if domain is None:
                return pattern
            return _beside(pattern, " \\in ", _operand(domain, OPERATORS["\\in"]))
        case tree.Update(path, value):
            return _beside("!", *path, " = ", value)
        case tree.Key(name, args):
            return f".{name}" if name else _beside("[", _commas(args), "]")
        case tree.Substitution(name, value):
            return _beside(name, " <- ", value)
    return ""


def _proof_part(node: Node) -> str:
    match node:
        case proofs.AssumeProve(premises, goal, boxed):
            box = "[]" if boxed else ""
            return _beside(box, "ASSUME ", _commas(premises), f" {box}PROVE ", goal)
        case proofs.New(kind, param, domain):
            return _beside(f"NEW {kind} ", param, _beside(" \\in ", domain) if domain else "")
        case proofs.ModuleFact(name):
            return f"MODULE {name}"
        case proofs.Facts(only, facts, definitions):
            cited = _beside(" ", _commas(facts)) if facts else ""
            expanded = _beside(" DEF ", _commas(definitions)) if definitions else ""
            return _beside(" ONLY" if only else "", cited, expanded)
        case proofs.LeafProof(keyword, facts):
            return _beside(keyword, facts or "")
        case proofs.Proof(steps):
            return "\n".join(["PROOF", *map(_text, steps)])
        case proofs.ProofStep(name, keyword, bounds, items, proof):
            body = "\n".join(map(_text, items)) if keyword == "DEFINE" else _commas(items)
            pieces = [f"{name}.", keyword, _commas(bounds), ":" if bounds and items else "", body]
            return _proved(_joined(" ", filter(None, pieces)), proof)
    raise TypeError(f"cannot print a {type(node).__name__} by itself")


def _proved(claim: str, proof: Node | None) -> str:
    return claim + "\n" + _beside("  ", proof) if proof else claim


def _definition(left: str, body: Expr) -> str:
    right = print_expression(body)
    return f"{left} ==\n{_beside('    ', right)}" if "\n" in right else f"{left} == {right}"


def print_signature(name: str, params: tuple[tree.Param, ...]) -> str:
    """The left side of a definition: `Name`, `Op(a, F(_))` or `a + b`."""
    if name in OPERATORS:
        return _symbolic(OPERATORS[name], [param.name for param in params], " ")
    return f"{name}({_commas(params)})" if params else name


def _case(case: tree.Case) -> str:
    arms = [_beside(arm.guard, " -> ", arm.value) for arm in case.arms]
    arms += [_beside("OTHER -> ", case.other)] if case.other else []
    return "\n".join(_beside("  [] " if n else "CASE ", arm) for n, arm in enumerate(arms))


def _subscripted(kind: str, action: Expr, subscript: Expr) -> str:
    under = _text(subscript)
    if not (under.isidentifier() or isinstance(subscript, tree.TupleOf)):
        under = _beside("(", under, ")")
    if kind == "box":
        return _beside("[", _items([action]), "]_", under)
    if kind == "angle":
        return _beside("<<", action, ">>_", under)
    return _beside(kind, "_", under, "(", action, ")")


def _operator_of(node: Node) -> OperatorSymbol | None:
    """The operator that this node is printed with, before, between or after its operands."""
    if isinstance(node, tree.Junction):
        return None if node.bulleted or len(node.items) == 1 else OPERATORS[node.op]
    if isinstance(node, Apply) and (operator := OPERATORS.get(node.name)):
        count, infix = len(node.args), operator.fixity == "infix"
        if count == 1 + infix or (node.name == "\\X" and count > 2):
            return operator
    return None


def _operation(node: Apply | tree.Junction) -> str:
    operands = node.args if isinstance(node, Apply) else node.items
    operator = _operator_of(node)
    if operator is None:
        if isinstance(node, Apply):
            name = "×" if node.name == "\\X" else node.name  # SANY takes no other as an argument
            return _beside(name, _arguments(operands))
        return "\n".join(_beside(node.op, " ", item) for item in operands)
    first = operands[0]
    nests_left = operator.chains and operator == _operator_of(first)
    flattens = isinstance(node, tree.Junction) or operator.name == "\\X"
    texts = [_text(first) if nests_left and not flattens else _operand(first, operator)]
    texts += [_operand(operand, operator) for operand in operands[1:]]
    if operator.name == "-.":
        return _beside("-", texts[0])
    return _symbolic(operator, texts, " " if operator.name.isalpha() else "")


def _symbolic(operator: OperatorSymbol, operands: list[str], gap: str) -> str:
    if operator.fixity == "infix":
        return _joined(f" {operator.name} ", operands)
    pair = [operator.name, *operands] if operator.fixity == "prefix" else [*operands, operator.name]
    return _joined(gap, pair)


def _operand(expr: Expr, outer: OperatorSymbol | None = None) -> str:
    """The expression beside an operator, or before `[` or `.`, in parentheses if it needs them."""
    if inner := _operator_of(expr):
        loose = not inner.binds_tighter_than(outer) if outer else inner.fixity != "postfix"
    else:
        loose = isinstance(expr, (tree.Junction, *_OPEN_ENDED))
    return _beside("(", expr, ")") if loose else _text(expr)


def _arguments(args: tuple[Expr, ...]) -> str:
    if not args:
        return ""
    # `f(+)` and `f(*, x)` would read as another operator and as a comment.
    first = args[0]
    gap = " " if isinstance(first, Apply) and first.name in OPERATORS and not first.args else ""
    return _beside("(", gap, _commas(args), gap, ")")


def _selector(part: Apply | tree.Selector) -> str:
    name = part.name if isinstance(part, Apply) else part.text
    return _beside(" " if name in OPERATORS else "", name, _arguments(part.args))


def _items(exprs: Iterable[Expr]) -> str:
    """Expressions just inside `[` or `{`, where `x \\in S` would be taken for a bound."""
    texts = map(_text, exprs)
    return _commas(_beside("(", t, ")") if _LIKE_A_BOUND.match(t) else t for t in texts)


def _commas(parts: Iterable[Node | str]) -> str:
    texts = [part if isinstance(part, str) else _text(part) for part in parts]
    return (",\n" if any("\n" in text for text in texts) else ", ").join(texts)


def _joined(separator: str, texts: Iterable[str]) -> str:
    return _beside(*[piece for text in texts for piece in (separator, text)][1:])


def _beside(*parts: Node | str) -> str:
    """Each part where the one before it ends, with all its lines moved alike."""
    pieces = []
    column = 0
    for part in parts:
        text = part if isinstance(part, str) else _text(part)
        pieces.append(text.replace("\n", "\n" + " " * column) if "\n" in text else text)
        column += len(text) - text.rfind("\n") - 1
    return "".join(pieces)
