"""The pictures stay readable whatever the traffic."""

from hypothesis import given
from hypothesis import strategies as st

from agentpost.office.reports.traffic import Flow
from agentpost.server.dashboard import drawing

names = st.integers(0, 40).map(lambda n: f"agent-with-a-long-name-{n}")


@given(st.dictionaries(st.tuples(names, names), st.integers(1, 10_000), max_size=80))
def test_the_matrix_has_each_figure_in_its_place_and_says_if_it_leaves_some_out(counts):
    flows = [Flow(sender=a, recipient=b, count=n) for (a, b), n in counts.items()]
    matrix = drawing.matrix(sorted(flows, key=lambda flow: -flow.count), list(counts)[:1])
    assert len(matrix.rows) <= drawing.MOST_AGENTS
    cells = {
        (sender, recipient): cell
        for sender, row in matrix.rows.items()
        for recipient, cell in zip(matrix.rows, row, strict=True)
    }
    for pair, cell in cells.items():
        assert (cell.count, cell.waiting) == (counts.get(pair, 0), pair in list(counts)[:1])
        assert cell.shade in (range(1, 5) if cell.count else [0])
    assert matrix.partial == bool(counts.keys() - cells.keys())


@given(st.integers(0, 10**7))
def test_an_axis_holds_its_highest_value(most):
    assert most <= drawing.round_count(most) <= max(2 * most, 2)
    assert drawing.round_count(most) % 2 == 0
    assert drawing.round_seconds(most / 10) >= most / 10


def test_a_line_has_a_gap_where_nothing_was_answered():
    assert drawing.polyline([1, 2, None, 0], 2) == "M5.0 50.0h0L15.0 0.0h0M35.0 100.0h0"
