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


def _functions(parts):
    return st.one_of(
        st.lists(parts, max_size=3).map(tuple),
        st.dictionaries(NAMES, parts, max_size=3).map(function),
        st.dictionaries(parts, parts, max_size=3).map(function),
    )


def _values(atoms):
    nested = st.recursive(
        atoms, lambda parts: st.frozensets(parts, max_size=3) | _functions(parts), max_leaves=10
    )

    @st.composite
    def value(draw):  # gives the strategy a short repr; Hypothesis warns about long ones
        return draw(nested)

    return value()


values = _values(ATOMS | st.just(Opaque("Nat")))
"""Any value, even those that TLC would refuse, such as `{1, TRUE}`."""

python_values = _values(ATOMS.filter(lambda v: not (type(v) is int and v in (0, 1))))
"""Values that Python's own sets and dicts can hold: without 0 and 1, which equal its booleans."""
