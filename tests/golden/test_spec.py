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


def test_new_options_are_listed_only_when_they_are_set():
    tuning = {"algorithm": "lms", "step": 0.1}
    assert not {"complex", "block", "d_delay", "weight_range"} & Spec(**tuning).options().keys()
    spec = Spec(**tuning, complex=True, constellation="qpsk", decimation=2, d_delay=3, initial_tap=0)
    assert Spec(**spec.options()) == spec and spec.coefficient_width == 17


def test_a_stored_equaliser_keeps_a_delay_of_zero():
    spec = golden.tune(constellation="pam4", d_delay=0)
    assert golden.tune(**spec.options()) == spec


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
        ({"weight_range": 6}, "--weight-range must be a power of two"),
        ({"weight_range": 256, "coefficient_width": 9}, "takes 9 bits"),
        ({"weight_range": 1, "initial_tap": 0}, "needs a --weight-range of 2"),
        ({"taps": 8, "initial_tap": 8}, "--initial-tap must be a whole number from 0 to 7"),
        ({"block": 2}, "--block does not apply to nlms"),
        ({"algorithm": "lms", "complex": True, "lookahead": 2}, "--lookahead does not go with --complex"),
        ({"references": 2, "decimation": 2}, "--references does not go with --decimation"),
        ({"algorithm": "rls", "taps": 65, "references": 2}, "at most 128 for rls, not 130"),
        ({"algorithm": "apde", "references": 2}, "only with --variable-step"),
        ({"taps": 2, "decimation": 3}, "give at least 3"),
        ({"constellation": "8psk"}, "unknown constellation '8psk'"),
        ({"constellation": "qpsk"}, "is complex: give --complex"),
        ({"level": 0.5}, "--level needs --constellation"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_range(options, message):
    with pytest.raises(RequestError, match=message):
        golden.tune(**options)
