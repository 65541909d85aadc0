"""The RLS forms in double precision."""

from typing import NamedTuple

import numpy as np

from golden.families.rls.state import RlsRecursion, State, make_hermitian, start_again
from golden.kernels.jit import kernel
from golden.kernels.numbers import conjugate
from golden.kernels.records import Batch


class _Settings(NamedTuple):
    gain: float
    inflation: float
    first_p: float
    p_limit: float
    retention: float


@kernel
def _run(state: State, batch: Batch, settings: _Settings) -> None:
    w, q, u, v, carried = state.w, state.q, state.u, state.v, state.carried[0]
    taps = len(w)
    for n in range(len(batch.d)):
        start = n * state.inputs
        x, g = state.x[start : start + taps], state.g[start : start + taps]
        output = 0.0
        for i in range(taps):
            output += w[i] * x[i]
        batch.y[n], batch.e[n] = output, batch.d[n] - output
        if batch.freeze[n]:
            continue

        if carried.restart:
            start_again(q, settings.first_p)
        growth = 1 + settings.inflation if carried.forgets else 1.0
        power = largest = 0.0
        for i in range(taps):
            total, v_i = 0.0, v[i]
            for j in range(taps):
                q[i, j] = element = (q[i, j] - v_i * conjugate(v[j])) * growth
                total += element * g[j]
            u[i] = total
            power += (conjugate(g[i]) * total).real
            largest = max(largest, q[i, i].real)
        make_hermitian(q)
        carried.restart = power < 0
        carried.restarts += carried.restart
        carried.forgets = largest < settings.p_limit and not carried.restart

        # The downdate is the square of one vector, so a real one is symmetric to the last bit.
        root = 0.0 if carried.restart else 1 / np.sqrt(1 + power)
        scalar = settings.gain * root * batch.e[n]
        for i in range(taps):
            v[i] = u[i] * root
            w[i] = settings.retention * w[i] + scalar * v[i]


class Model(RlsRecursion):
    def run(self, batch: Batch) -> None:
        options = self.options
        settings = _Settings(
            self.step, self.inflation, options.first_p, options.p_limit, 1 - self.spec.leakage
        )
        _run(self.remember(batch, self.threshold), batch, settings)
