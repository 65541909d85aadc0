"""A family builds a row of the catalogue or refuses it, and its records are whole."""

import dataclasses
import pickle

import numpy as np
import pytest

import golden
from golden import RequestError, Spec, families
from golden.catalogue import Direction, Error, Normaliser
from golden.formats import Formats
from tests.golden import textbook


def with_row(monkeypatch, like, **changes):
    """Return a Spec for a trial row, which is the row ``like`` with these changes."""
    row = dataclasses.replace(golden.CATALOGUE[like], name="trial", **changes)
    monkeypatch.setitem(golden.CATALOGUE, "trial", row)
    return Spec(algorithm="trial", taps=5, **textbook.TUNING[like])


@pytest.mark.parametrize(
    ("like", "changes"), [("nlms", {"direction": Direction.SIGN}), ("clms", {"error": Error.SIGN})], ids=str
)
def test_a_new_mix_of_built_parts_follows_its_equation(monkeypatch, like, changes):
    spec = with_row(monkeypatch, like, **changes)
    x, d, _ = textbook.identification(spec, 300)
    e, _ = textbook.lms(spec, x, d)
    np.testing.assert_allclose(golden.run(spec, x, d, engine="float").e, e, rtol=0, atol=1e-9)
    np.testing.assert_allclose(golden.run(spec, x, d).e[:20], e[:20], rtol=0, atol=2e-3)


@pytest.mark.parametrize(
    ("like", "changes", "reason"),
    [
        ("nlms", {"error": Error.SIGN}, "no bits for a normaliser's gain"),
        ("nlms", {"extras": ("lookahead",)}, "no --lookahead for this mix"),
        ("lms", {"direction": Direction.CLIP}, "does not list 'threshold'"),
        ("lms", {"normaliser": Normaliser.ENERGY, "extras": ()}, "does not list 'regularization'"),
        ("lms", {"normaliser": Normaliser.COVARIANCE}, "no normaliser 'covariance'"),
        ("rls", {"direction": Direction.SIGN}, "no direction 'sign'"),
        ("rls", {"error": Error.SIGN}, "no error 'sign'"),
        ("lms", {"family": "rivals", "extras": ()}, "a recursion of its own"),
    ],
)
def test_a_mix_that_is_not_built_is_refused_with_a_reason(monkeypatch, like, changes, reason):
    with pytest.raises(RequestError, match=f"trial is not built: .*{reason}"):
        with_row(monkeypatch, like, **changes)


@pytest.mark.parametrize("algorithm", golden.CATALOGUE)
def test_a_family_has_a_value_for_every_option(algorithm):
    spec = golden.tune(algorithm=algorithm)
    assert None not in dataclasses.astuple(families.part(spec, "options").OPTIONS.of(spec))


@pytest.mark.parametrize("algorithm", golden.HARDWARE)
def test_formats_are_frozen_and_can_be_sent_to_another_process(algorithm):
    formats = Formats(golden.tune(algorithm=algorithm))
    assert pickle.loads(pickle.dumps(formats)).table() == formats.table()
    with pytest.raises(dataclasses.FrozenInstanceError):
        formats.weight = formats.sample
