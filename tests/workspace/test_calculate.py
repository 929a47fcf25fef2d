from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.errors import Refusal
from kairos.tools.calculate import calculate


@pytest.mark.parametrize(
    ("expression", "answer"),
    [
        ("0.1 + 0.2", "0.3"),
        ("100.1 - 100", "0.1"),
        ("（１２＋３）×４÷５＝", "12"),
        ("2^10", "1024"),
        ("2**100", "1267650600228229401496703205376"),
        ("3² + 2⁻¹", "9.5"),
        ("200 × 15%", "30"),
        ("10 % 3", "1"),
        ("¥1,280.50 * 2", "2561"),
        ("max(1,200)", "200"),
        ("1/3", "≈ 0.333333333333333"),
        ("10/4*40", "100"),
        ("round(2.675, 2)", "2.68"),
        ("round(-2.5)", "-3"),
        ("Math.SQRT(16)", "4"),
        ("factorial(20)", "2432902008176640000"),
        ("round(10000 * (1 + 0.03/365)**3650, 2)", "13498.42"),
        ("12345678901234567.89 + 0.01", "12345678901234567.9"),
    ],
)
def test_sums_as_people_write_them_come_out_right(expression, answer):
    assert calculate.run(expression) == answer


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        *((each, "太大") for each in ("9**9**9", "4000000**4000000", "factorial(10**9)", "1e999999999")),
        *((each, "太大") for each in ("9**4000 * 9**4000", "round(1, 10**9)", "comb(10**9, 10**8)")),
        *(
            (each, "看不懂")
            for each in ("", "__import__('os')", "(1).real", "'a' * 3", "[1]", "sqrt", "1; 2")
        ),
        ("1 << 99999999", "看不懂"),
        ("1/0", "除数"),
        ("sqrt(-1)", "定义域"),
        ("(-8) ** 0.5", "定义域"),
        ("1+" * 2000, "太长"),
    ],
)
def test_what_is_too_large_or_no_arithmetic_is_refused_with_its_cause(expression, cause):
    with pytest.raises(Refusal, match=cause):
        calculate.run(expression)


@given(st.lists(st.decimals(-(10**6), 10**6, places=2), min_size=1, max_size=30))
def test_money_adds_up_to_the_cent(amounts):
    assert Decimal(calculate.run(" + ".join(map(str, amounts)))) == sum(amounts)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"0129.+-*/%^(), e²½", "**", "999", "round(", "log(", "pi", "x="])))
def test_any_jumble_gives_a_number_or_a_refusal(pieces):
    with suppress(Refusal):
        assert Decimal(calculate.run("".join(pieces)).removeprefix("≈ ")).is_finite()


def test_days_are_counted_between_dates_and_from_one(desk):
    assert desk.run("calculate", expression="(2028-03-01 - 2028年2月1日 + 1) * 100") == "3000"
    assert desk.run("calculate", expression="2027-01-05 + 30") == "2027-02-04 周四"
    assert desk.run("calculate", expression="2027-2-10") == "2015"
    for expression in ("2027-02-30 + 1", "2027-01-05 * 2"):
        with pytest.raises(Refusal, match="日期"):
            desk.run("calculate", expression=expression)
