"""Output bits that ``tests/released`` does not reach: the corners of the formats, and the later options.

The corners were hashed at 39b576f. Never regenerate a hash: someone's core has those bits.
"""

import hashlib
import json

import numpy as np
import pytest

import golden
from golden.formats import Formats
from tests.released.test_bits import codes, noise

NARROW = {"weight_width": 8, "coefficient_width": 8}
NLMS = {"step": 0.25, "regularization": 0.01}
RLS = {"forgetting": 0.99, "regularization": 0.1, "p_limit": 64}

# fmt: off
CORNERS = {
    "aa8cc48c6ee3":
        {"algorithm": "lms", "step": 16, "taps": 512},
    "c48e8a048d40":
        {"algorithm": "sign-data", "step": 2**-20, **NARROW},
    "a39b1c72d5ed":
        {"algorithm": "nclms", "step": 2**-20, "regularization": 1, **NARROW},
    "8cea1f2a1b10":
        {"algorithm": "sign-data", "step": 2**20, "lookahead": 2},
    "9121a4905bfd":
        {"algorithm": "apde", "step": 0.25, "regularization": 16, "order": 1},
}
LATER = {
    "1ae6286b9a06":
        {"algorithm": "lms", "step": 0.3, "complex": True, "block": 3, "delay": 2, "leakage": 0.001},
    "a0d9b56336e0":
        {"algorithm": "clms", "step": 0.02, "threshold": 0.05, "block": 4, "d_delay": 2},
    "ebfdd9d61682":
        {"algorithm": "nlms", **NLMS, "references": 3, "dc_block": True, "weight_range": 32},
    "b06978252846":
        {"algorithm": "nclms", "step": 1, "regularization": 0, "complex": True, "decimation": 3},
    "37674aa76080":
        {"algorithm": "rls", **RLS, "complex": True, "references": 2},
    "8de59804078f":
        {"algorithm": "nlms", **NLMS, "constellation": "pam4", "data_width": 20, "initial_tap": 2},
    "5ced32d9a14b":
        {"algorithm": "lms", "step": 0.3, "complex": True, "constellation": "64qam", "level": 0.3},
    "e9356c742d5c":
        {"algorithm": "nlms", **NLMS, "complex": True, "constellation": "qpsk", "level": 0.35},
}
# fmt: on


def digest(outputs, model):
    formats = {name: [each.width, each.fraction] for name, each in Formats(model.spec).table().items()}
    values = [np.ravel(array) for array in (*outputs, model.weight_codes, model.saturations)]
    stored = np.concatenate(values).astype("<i8").tobytes() + json.dumps(formats, sort_keys=True).encode()
    return hashlib.sha256(stored).hexdigest()[:12]


@pytest.mark.parametrize(("expected", "options"), CORNERS.items(), ids=list(CORNERS))
def test_a_corner_of_the_formats_keeps_its_bits(expected, options):
    model = golden.Filter(golden.Spec(**{"taps": 5} | options))
    assert digest(model.process_codes(*codes(16)), model) == expected


@pytest.mark.parametrize(("expected", "options"), LATER.items(), ids=list(LATER))
def test_a_later_option_keeps_its_bits(expected, options):
    model = golden.Filter(spec := golden.Spec(taps=5, **options))
    x, d, freeze = codes(spec.data_width)
    x = np.stack([np.roll(x, 50 * column) for column in range(spec.inputs * spec.parts)], axis=1)
    d = np.stack([d, np.roll(d, 50)], axis=1) if spec.complex else d
    x = x.reshape(-1, *[size for size in (spec.references, spec.parts) if size > 1])
    ports = {name: noise(name, len(d)) > 0 for name in ("train", "blind") if spec.constellation}
    assert digest(model.process_codes(x, d, freeze, **ports), model) == expected
