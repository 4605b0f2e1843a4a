"""Hypothesis strategies for TLA+ values."""

from hypothesis import strategies as st

from tlaconform.values.model import FALSE, TRUE, ModelValue, Opaque, function

NAMES = st.sampled_from(["a", "b", "SideA", "side_a", "r1", "2pc", "IF", "my id", "12", ""])
MODEL_VALUES = st.sampled_from(["a", "r1", "Nobody", "3rd", "Seq"]).map(ModelValue)
ATOMS = st.one_of(
    st.integers(-3, 3),
    st.integers(),
    st.sampled_from([TRUE, FALSE]),
    NAMES,
    st.text('"\\\n\t\r\f ,[]{}()<>|-:@é', max_size=6),
    MODEL_VALUES,
)


def _compound(kind, parts, names):
    if kind in (tuple, frozenset):
        return kind(parts)
    return function(dict(zip(names if kind == "record" else reversed(parts), parts, strict=False)))


def _compounds(parts):
    kinds = st.sampled_from([tuple, frozenset, "record", "function"])
    names = st.lists(NAMES, min_size=3, max_size=3)
    return st.builds(_compound, kinds, st.lists(parts, max_size=3), names)


def _values(atoms):
    return st.recursive(atoms, _compounds, max_leaves=10)


values = _values(ATOMS | st.just(Opaque("Nat")))
"""Any value, even those that TLC would refuse, such as `{1, TRUE}`."""

python_values = _values(ATOMS.map(lambda atom: atom + 2 if atom in (0, 1) else atom))
"""Values that Python's own sets and dicts can hold: without 0 and 1, which equal its booleans."""
