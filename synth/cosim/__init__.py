"""Co-simulation: run a core's RTL and require the bits of its model.

In a pytest file of your own::

    def test_my_canceller():
        core = rtl.Core(golden.tune(algorithm="nlms", taps=64), lanes=4)
        assert synth.cosim.verify(core, x, d, stall=0.2).compared_outputs == len(d)
"""

from synth.cosim.session import Session
from synth.cosim.traffic import Traffic, trunk_traffic
from synth.cosim.verification import Verification, run, verify

__all__ = ["Session", "Traffic", "Verification", "run", "trunk_traffic", "verify"]
