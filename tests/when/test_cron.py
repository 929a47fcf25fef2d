from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.errors import Refusal
from kairos.when.future import read
from tests.when.test_future import NOW, occurrences, shown, table

STEPS = """
0 9 1 jan-dec/3 * | 04-01 09:00, 07-01 09:00, 10-01 09:00, 2028-01-01 09:00
0 9 1 FEB/6 * | 02-01 09:00, 08-01 09:00, 2028-02-01 09:00
0 9 1 nov-feb * | 02-01 09:00, 11-01 09:00, 12-01 09:00
0 9 1 */12 * | 2028-01-01 09:00, 2029-01-01 09:00
0 */24 * * * | 01-07 00:00, 01-08 00:00
*/60 * * * * | 01-06 13:00, 01-06 14:00
0 9 */31 * * | 02-01 09:00, 03-01 09:00
0 9-10/2 * * * | 01-07 09:00, 01-08 09:00
0 23-1 * * * | 01-06 23:00, 01-07 00:00, 01-07 01:00, 01-07 23:00
0 9 * * mon-fri/2 | 01-08 09:00, 01-11 09:00, 01-13 09:00
0 9 L * * | 01-31 09:00, 02-28 09:00
"""


@pytest.mark.parametrize(("text", "expected"), table(STEPS))
def test_steps_names_and_ranges_mean_what_they_do_in_cron(text, expected):
    assert ", ".join(map(shown, occurrences(read(text, NOW), expected.count(",") + 1))) == expected


@pytest.mark.parametrize("text", ["*/90 * * * *", "0 */0 * * *", "0 9 1 mon *", "0 9 0 * *", "0 0 9 * * *"])
def test_an_expression_that_would_not_mean_what_it_seems_to_is_refused(text):
    with pytest.raises(Refusal, match="cron"):
        read(text, NOW)


@settings(max_examples=60)
@given(st.integers(0, 23), st.integers(0, 23), st.integers(1, 24))
def test_a_stepped_range_of_hours_fires_at_exactly_those_hours(first, last, step):
    hours = sorted([*range(24), *range(24)][first : last + 1 + 24 * (last < first) : step])
    reading = read(f"30 {first}-{last}/{step} * * *", datetime(2027, 1, 6, tzinfo=NOW.tzinfo))
    assert [each.hour for each in occurrences(reading, len(hours) + 1)] == [*hours, hours[0]]
