"""A stored ``spec.toml`` gives the bits that it gave when its format was released.

``hashes.json`` was made at 39b576f, the release of format 1. Never regenerate it: a change that fails here
changes the output of a core that someone has shipped.
"""

import hashlib
import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

import golden
from golden.formats import Formats

HERE = Path(__file__).parent
SPECS = sorted(HERE.glob("specs/*.toml"))
HASHES = json.loads((HERE / "hashes.json").read_text())


def noise(name, count):
    """Uniform 24-bit codes from a hash, so that no release of numpy can change them."""
    return np.frombuffer(hashlib.shake_128(name.encode()).digest(4 * count), "<i4").astype(np.int64) >> 8


def codes(data_width):
    """``x``, ``d`` and ``freeze``: white and coloured noise, whispers, DC, silence and overdrive."""
    white = noise("x", 2000) >> 3
    coloured = np.convolve(white, np.ones(8, np.int64))[:2000] >> 2
    loud = noise("loud", 300)
    x = np.concatenate([white, coloured, white[:400] >> 9, white[:600] + (1 << 21), 0 * loud, loud, white])
    d = (np.convolve(x, [9, -20, 5, 3])[: len(x)] >> 5) + (noise("d", len(x)) >> 11)
    d[5100:5600] = noise("overdrive", 500)
    d[-500:] = 7 * x[-500:]
    return x >> 24 - data_width, d >> 24 - data_width, noise("freeze", len(x)) % 16 == 0


def digests(path):
    options = tomllib.loads(path.read_text())
    assert options.pop("format") == 1
    model = golden.Filter(golden.Spec(**options))
    e, y = model.process_codes(*codes(model.spec.data_width))
    output = np.concatenate([e, y, model.weight_codes, [model.saturations]]).astype("<i8")
    # The formats reach users as the scales and ranges of the register port.
    formats = {name: [each.width, each.fraction] for name, each in Formats(model.spec).table().items()}
    return {
        "output": hashlib.sha256(output.tobytes()).hexdigest()[:24],
        "formats": hashlib.sha256(json.dumps(formats, sort_keys=True).encode()).hexdigest()[:24],
    }


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_a_stored_spec_keeps_its_bits(path):
    assert digests(path) == HASHES[path.stem]


def test_every_released_core_is_pinned():
    assert {path.stem for path in SPECS} == HASHES.keys() >= set(golden.HARDWARE)
