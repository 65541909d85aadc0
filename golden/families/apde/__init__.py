"""Affine projection with direction error: NLMS on the part of ``x`` that its past does not predict.

With ``X`` the ``order`` previous input vectors and ``D`` their ``d``:

    a = (X'X + rho I)^-1 X'x;   phi = x - X a;   w += step phi (d - D a - w'phi) / (phi'phi + rho)
"""
