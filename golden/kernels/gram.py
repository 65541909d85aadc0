"""The Gram matrix of the last few input vectors, which the projection algorithms share."""

import numpy as np

from golden.arrays import Array
from golden.kernels.jit import inline


@inline
def slide_gram(gram: Array) -> None:
    """Age the Gram matrix by one sample, which leaves its first row and column to be renewed."""
    for i in range(len(gram) - 1, 0, -1):
        for j in range(len(gram) - 1, 0, -1):
            gram[i, j] = gram[i - 1, j - 1]


@inline
def solve_predictor(gram: Array, regularization: float, system: Array, a: Array) -> None:
    """Solve for ``a`` by elimination. A vector that adds nothing to the others gets no weight."""
    order = len(a)
    for i in range(order):
        for j in range(order):
            system[i, j] = gram[i + 1, j + 1]
        system[i, i] += regularization
        a[i] = gram[0, i + 1]
    for i in range(order):
        if system[i, i] <= 1e-13 * gram[i + 1, i + 1]:
            system[i, i] = np.inf
        for row in range(i + 1, order):
            ratio = system[row, i] / system[i, i]
            for j in range(i + 1, order):
                system[row, j] -= ratio * system[i, j]
            a[row] -= ratio * a[i]
    for i in range(order - 1, -1, -1):
        for j in range(i + 1, order):
            a[i] -= system[i, j] * a[j]
        a[i] /= system[i, i]
