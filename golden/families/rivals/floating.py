"""The rivals in double precision."""

import numpy as np

from golden.arrays import Array, Tail
from golden.families.recursion import Recursion
from golden.families.rivals.options import LargestOptions, ProjectionOptions, RivalOptions, StridedOptions
from golden.kernels.gram import slide_gram, solve_predictor
from golden.kernels.jit import allocating_kernel
from golden.kernels.records import Batch
from golden.kernels.vectors import add_scaled, float_dot
from golden.spec import Spec


@allocating_kernel
def _run_strided(
    w: Array, x: Array, d: Array, freeze: Array, y: Array, step: float, schedule: tuple[int, int, bool]
) -> None:
    elapsed, stride, periodic = schedule
    taps = len(w)
    for n in range(len(d)):
        now, phase = x[n + 1 : n + 1 + taps], (elapsed + n) % stride
        y[n] = float_dot(w, now)
        if freeze[n]:
            continue
        scalar = step * (d[n] - y[n])
        if not periodic:
            for i in range(taps - 1 - phase, -1, -stride):
                w[i] += scalar * now[i]
        elif phase == 0:
            add_scaled(w, scalar, now)


@allocating_kernel
def _run_largest(w: Array, x: Array, d: Array, freeze: Array, y: Array, step: float, updates: int) -> None:
    taps = len(w)
    magnitudes = np.abs(x[:taps])
    magnitudes.sort()
    for n in range(len(d)):
        # Keep the window's magnitudes sorted: the oldest leaves a gap, which moves to where the newest goes.
        gap, newest = np.searchsorted(magnitudes, abs(x[n])), abs(x[n + taps])
        while gap > 0 and magnitudes[gap - 1] > newest:
            magnitudes[gap] = magnitudes[gap - 1]
            gap -= 1
        while gap < taps - 1 and magnitudes[gap + 1] < newest:
            magnitudes[gap] = magnitudes[gap + 1]
            gap += 1
        magnitudes[gap] = newest
        now = x[n + 1 : n + 1 + taps]
        y[n] = float_dot(w, now)
        if freeze[n]:
            continue
        scalar, least, left = step * (d[n] - y[n]), magnitudes[taps - updates], updates
        for i in range(taps):
            larger = abs(now[i]) > least
            w[i] += scalar * now[i] if larger else 0.0
            left -= larger
        # Among equals, the newest samples take the places that are left.
        for i in range(taps - 1, -1, -1):
            if abs(now[i]) == least:
                w[i] += scalar * now[i]
                left -= 1
                if left == 0:
                    break


@allocating_kernel
def _run_projection(
    w: Array, gram: Array, x: Array, d: Array, freeze: Array, y: Array, tuning: tuple[float, float, bool]
) -> None:
    step, regularization, pseudo = tuning
    taps, order = len(w), len(gram) - 1
    # The solver reads its right-hand side from the first row, so AP borders the Gram matrix with its errors.
    bordered, system = np.empty((order + 2, order + 2)), np.empty((order + 1, order + 1))
    solution, phi = np.empty(order + 1), np.empty(taps)
    for n in range(len(y)):
        newest = n + order
        now = x[newest : newest + taps]
        slide_gram(gram)
        for k in range(order + 1):
            gram[0, k] = gram[k, 0] = float_dot(now, x[newest - k : newest - k + taps])
        y[n] = float_dot(w, now)
        if freeze[n]:
            continue
        error = d[newest] - y[n]
        if pseudo:
            solve_predictor(gram, regularization, system, solution[1:])
            for i in range(taps):
                phi[i] = now[i]
            for k in range(1, order + 1):
                add_scaled(phi, -solution[k], x[newest - k : newest - k + taps])
            divisor = float_dot(phi, phi) + regularization
            if divisor > 1e-20 * gram[0, 0]:
                add_scaled(w, step * error / divisor, phi)
            continue
        for k in range(order + 1):
            bordered[0, k + 1] = (
                d[newest - k] - float_dot(w, x[newest - k : newest - k + taps]) if k else error
            )
            for j in range(order + 1):
                bordered[k + 1, j + 1] = gram[k, j]
        solve_predictor(bordered, regularization, system, solution)
        for k in range(order + 1):
            add_scaled(w, step * solution[k], x[newest - k : newest - k + taps])


class Model(Recursion):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.options = RivalOptions.of(spec)
        order = self.options.order if isinstance(self.options, ProjectionOptions) else 0
        self._x, self._d = Tail(spec.taps + max(order - 1, 0), self.dtype), Tail(order, self.dtype)
        self._gram = np.zeros((order + 1, order + 1))
        self._elapsed = 0

    def run(self, batch: Batch) -> None:
        signals = self._x.extend(batch.x), self._d.extend(batch.d), batch.freeze, batch.y
        match self.options:
            case ProjectionOptions(regularization=regularization, pseudo=pseudo):
                _run_projection(self.w, self._gram, *signals, (self.step, regularization, pseudo))
            case LargestOptions(updates=updates):
                _run_largest(self.w, *signals, self.step, updates)
            case StridedOptions(stride=stride, periodic=periodic):
                _run_strided(self.w, *signals, self.step, (self._elapsed, stride, periodic))
        self._elapsed += len(batch.d)
        np.subtract(batch.d, batch.y, out=batch.e)
