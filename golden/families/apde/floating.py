"""AP-DE in double precision, straight from its definition."""

import numpy as np

from golden.arrays import Array, Tail
from golden.families.apde.options import ApdeOptions
from golden.families.recursion import Recursion
from golden.kernels.gram import slide_gram, solve_predictor
from golden.kernels.jit import allocating_kernel
from golden.kernels.records import Batch
from golden.kernels.vectors import add_scaled, float_dot
from golden.spec import Spec


@allocating_kernel
def _run(
    w: Array,
    gram: Array,
    x: Array,
    d: Array,
    batch: Batch,
    step: float,
    regularization: float,
    retention: float,
) -> None:
    taps, order = len(w), len(gram) - 1
    phi, a, system = np.empty(taps), np.empty(order), np.empty((order, order))
    for n in range(len(batch.d)):
        newest = n + order
        now = x[newest : newest + taps]
        slide_gram(gram)
        for k in range(order + 1):
            gram[0, k] = gram[k, 0] = float_dot(now, x[newest - k : newest - k + taps])
        batch.y[n] = float_dot(w, now)
        batch.e[n] = d[newest] - batch.y[n]
        if batch.freeze[n]:
            continue

        solve_predictor(gram, regularization, system, a)
        for i in range(taps):
            phi[i] = now[i]
        wanted = d[newest]
        for k in range(1, order + 1):
            add_scaled(phi, -a[k - 1], x[newest - k : newest - k + taps])
            wanted -= a[k - 1] * d[newest - k]

        error, divisor = wanted - float_dot(w, phi), float_dot(phi, phi) + regularization
        # Without regularisation, what is left of a perfectly predicted input is rounding noise.
        scalar = step * error / divisor if divisor > 1e-20 * gram[0, 0] else 0.0
        for i in range(taps):
            w[i] = retention * w[i] + scalar * phi[i]


class Model(Recursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.options = ApdeOptions.of(spec)
        order = self.options.order
        self._x, self._d = Tail(spec.taps + order - 1, self.dtype), Tail(order, self.dtype)
        self._gram = np.zeros((order + 1, order + 1))

    def run(self, batch: Batch) -> None:
        x, d = self._x.extend(batch.x), self._d.extend(batch.d)
        _run(self.w, self._gram, x, d, batch, self.step, self.options.regularization, 1 - self.spec.leakage)
