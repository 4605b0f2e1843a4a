"""Random syntax trees, and short ways to parse a piece of text."""

from hypothesis import strategies as st

from tlaconform.syntax import tree
from tlaconform.syntax.operators import OPERATORS
from tlaconform.syntax.parser import parse_expression, parse_module
from tlaconform.syntax.source import Source


def expression(text):
    return parse_expression(Source("E.tla", text))


def in_module(body):
    return Source("M.tla", f"---- MODULE M ----\n{body}\n====\n")


def units(body):
    return parse_module(in_module(body)).units


def _some(items, least=1, most=3):
    return st.lists(items, min_size=least, max_size=most).map(tuple)


def _named(fixity):
    names = {each.name for each in OPERATORS.values() if each.fixity == fixity}
    return st.sampled_from(sorted(names - {"/\\", "\\/"}))


NAMES = st.sampled_from(["a", "b", "S", "x_1", "_y", "2nd", "WFair"])
_COMMON = st.sampled_from(["=", "\\in", "+", "-", "*", "=>", "\\cup", "\\X"])
_PARAMS = _some(st.builds(tree.Param, NAMES))
_LEAVES = st.one_of(
    st.builds(tree.Apply, NAMES),
    st.builds(tree.Number, st.integers(0, 99)),
    st.builds(tree.String, st.text('a \\"\n\t(*)', max_size=4)),
    st.sampled_from([tree.At(), tree.Decimal("1.5")]),
)


def _compound(e):
    single = st.builds(tree.Bound, _some(NAMES, most=1), e)
    pattern = single | st.builds(tree.Bound, _some(NAMES), e, st.just(True))
    bounds = _some(pattern | st.builds(tree.Bound, _some(NAMES), e), most=2)
    unbounded = st.tuples(st.builds(tree.Bound, _some(NAMES), st.none()))
    symbol = st.builds(tree.Apply, _named("infix") | _named("prefix") | _named("postfix"))
    call = st.builds(tree.Apply, NAMES, _some(e | symbol | st.builds(tree.Lambda, _PARAMS, e)))
    selector = st.builds(tree.Selector, st.sampled_from(["1", "<<", ">>", ":", "@"]))
    fields = _some(st.builds(tree.Field, NAMES, e))
    key = st.builds(tree.Key, NAMES) | st.builds(tree.Key, st.just(""), _some(e))
    definition = st.one_of(
        st.builds(tree.OperatorDef, NAMES, _PARAMS | st.just(()), e),
        st.builds(tree.FunctionDef, NAMES, bounds, e),
    )
    return st.one_of(
        st.builds(tree.Apply, _COMMON, _some(e, 2, 2)),
        st.builds(tree.Apply, _named("infix"), _some(e, 2, 2)),
        st.builds(tree.Apply, _named("prefix") | _named("postfix"), _some(e, 1, 1)),
        st.builds(tree.Junction, st.sampled_from(["/\\", "\\/"]), _some(e), st.booleans()),
        call,
        st.builds(tree.Selection, st.tuples(call, call | selector)),
        st.builds(tree.Quantifier, st.sampled_from(["\\A", "\\E"]), bounds | unbounded, e),
        st.builds(tree.Quantifier, st.sampled_from(["\\AA", "\\EE"]), unbounded, e),
        st.builds(tree.Choose, pattern, e),
        st.builds(tree.SetFilter, pattern, e),
        st.builds(tree.SetMap, e, bounds),
        st.builds(tree.SetOf, _some(e, 0)),
        st.builds(tree.TupleOf, _some(e, 0)),
        st.builds(tree.FunctionOf, bounds, e),
        st.builds(tree.FunctionSet, e, e),
        st.builds(tree.Index, e, _some(e)),
        st.builds(tree.RecordOf, fields),
        st.builds(tree.RecordSet, fields),
        st.builds(tree.FieldAccess, e, NAMES),
        st.builds(tree.Except, e, _some(st.builds(tree.Update, _some(key), e), most=2)),
        st.builds(tree.If, e, e, e),
        st.builds(tree.Case, _some(st.builds(tree.Arm, e, e), most=2), st.none() | e),
        st.builds(tree.Let, _some(definition, most=2), e),
        st.builds(tree.Label, NAMES, _some(NAMES, 0), e),
        st.builds(tree.Subscripted, st.sampled_from(["box", "angle", "WF", "SF"]), e, e),
    )


EXPRESSIONS = st.recursive(_LEAVES, _compound, max_leaves=14)
