from hypothesis import given
from hypothesis import strategies as st

from tlaconform.checking.batches import batches_of
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin


@given(st.lists(st.integers(0, 400), min_size=1, max_size=12), st.integers(1, 8))
def test_shards_share_out_the_states_and_none_is_idle_without_need(degrees, count):
    graph = Graph(Origin("Any", "a test"), ("n",))
    builder = Builder(graph)
    for number, degree in enumerate(degrees):
        builder.start(state := builder.state((number,)))
        builder.expand(state, [(call, state) for call in range(degree)])
    shards = [
        [state for batch in batches_of(graph, (index + 1, count), restores=True) for state in batch]
        for index in range(count)
    ]
    assert sorted(state for shard in shards for state in shard) == list(range(len(degrees)))
    busy = sum(any(degrees[state] for state in shard) for shard in shards)
    assert busy == min(count, sum(map(bool, degrees)))
