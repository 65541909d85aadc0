import pytest
from hypothesis import given
from hypothesis import strategies as st

import golden
from golden import RequestError, Spec
from golden.factors import realise, signed_digits
from golden.formats import Format, Formats


@given(st.floats(2**-30, 2**20))
def test_a_realised_factor_is_close_cheap_and_stays_put(wanted):
    factor = realise(wanted)
    assert factor == pytest.approx(wanted, rel=0.03)
    assert len(signed_digits(factor.as_integer_ratio()[0])) <= 3
    assert realise(factor) == factor


@given(st.floats(0.5, 1 - 2**-24))
def test_one_less_the_forgetting_factor_is_realised_within_three_percent(forgetting):
    spec = golden.tune(algorithm="rls", taps=4, forgetting=forgetting)
    assert 1 - spec.forgetting == pytest.approx(1 - forgetting, rel=0.03)
    assert Spec(**spec.options()) == spec


@pytest.mark.parametrize("algorithm", golden.CATALOGUE)
def test_options_rebuild_the_same_spec(algorithm):
    spec = golden.tune(algorithm=algorithm, taps=13, data_width=12)
    assert Spec(**spec.options()) == spec


@pytest.mark.parametrize("algorithm", golden.HARDWARE)
def test_default_formats_have_an_18_bit_coefficient_that_holds_a_weight_of_two(algorithm):
    coefficient = Formats(golden.tune(algorithm=algorithm)).coefficient
    assert coefficient.width == 18 and coefficient.decode(coefficient.high) > 2


def test_encoding_rounds_ties_upward_and_clamps():
    assert Format(4, 1).encode([0.25, -0.25, 0.74, -0.76, 9, -9]).tolist() == [1, 0, 1, -2, 7, -8]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "kalman"}, "unknown algorithm 'kalman'"),
        ({"taps": 0}, "--taps must be a whole number from 1 to 16384"),
        ({"taps": 2.5}, "--taps must be a whole number"),
        ({"algorithm": "rls", "taps": 129}, "from 1 to 128 for rls"),
        ({"data_width": 25}, "--data-width must be a whole number from 8 to 24"),
        ({"step": 0}, "--step must be a number"),
        ({"step": float("nan")}, "--step must be a number"),
        ({"weight_width": 16, "coefficient_width": 18}, "cannot exceed --weight-width"),
        ({"algorithm": "lms", "delay": 1, "lookahead": 1}, "not both"),
        ({"algorithm": "lms", "leakage": 0.01, "lookahead": 1}, "cannot correct for --leakage"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_range(options, message):
    with pytest.raises(RequestError, match=message):
        golden.tune(**options)
