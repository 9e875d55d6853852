"""Ids are short, reversible and in order."""

import re

from hypothesis import given
from hypothesis import strategies as st

from agentpost.office.values import ids

numbers = st.integers(0, ids.END - 1)


@given(numbers)
def test_an_id_reads_back_in_any_case_and_from_its_claim(number):
    shown = ids.show(number)

    assert re.fullmatch("[2-9a-kmnp-z]{12}", shown)
    assert ids.parse(f" {shown.upper()}.{ids.new_token()}\n") == number


@given(numbers, st.integers(0, 2**41))
def test_a_new_id_follows_both_the_last_one_and_the_clock(last, now):
    assert ids.following(last, now) > max(last, ids.earliest(now))
