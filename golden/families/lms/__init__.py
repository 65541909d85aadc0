"""The LMS family: ``w += s g``.

``g`` is the conjugate of the input, of its clip or of its sign. ``s`` is the scaled, signed or normalised
error. A beat is ``block`` samples, and the sum of its updates lands just before beat ``1 + lag`` after it
is filtered. With look-ahead, the output is corrected for the updates still in flight by
``sum s(n-k) g(n-k)'x(n)``.
"""
