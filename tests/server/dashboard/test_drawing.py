"""The pictures stay readable whatever the traffic."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from agentpost.office.reports.traffic import Flow
from agentpost.server.dashboard import drawing

names = st.integers(0, 40).map(lambda n: f"agent-with-a-long-name-{n}")


@given(st.dictionaries(st.tuples(names, names), st.integers(1, 10_000), max_size=80))
def test_the_ring_keeps_its_agents_apart_and_says_if_it_leaves_some_out(counts):
    flows = [Flow(sender=a, recipient=b, count=n) for (a, b), n in counts.items()]
    ring = drawing.ring(sorted(flows, key=lambda flow: -flow.count), ())
    assert len(ring.nodes) <= drawing.MOST_AGENTS
    assert all(abs(a.at - b.at) > 45 for a, b in itertools.combinations(ring.nodes, 2))
    assert len({node.label for node in ring.nodes}) == len(ring.nodes)
    assert ring.partial == (len(ring.arrows) < sum(a != b for a, b in counts))


@given(st.integers(0, 10**7))
def test_an_axis_holds_its_highest_value(most):
    assert most <= drawing.round_count(most) <= max(2 * most, 2)
    assert drawing.round_count(most) % 2 == 0
    assert drawing.round_seconds(most / 10) >= most / 10


def test_a_line_has_a_gap_where_nothing_was_answered():
    assert drawing.polyline([1, 2, None, 0], 2) == "M5.0 50.0h0L15.0 0.0h0M35.0 100.0h0"
