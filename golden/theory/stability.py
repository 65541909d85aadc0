"""The largest step that is known to be stable on a recording."""

import numpy as np

from golden import families
from golden.spec import Spec


def max_step(spec: Spec, x: np.ndarray, *, gaussian: bool = False) -> float:
    """Return the least of the bounds that the family applies. For the RLS forms a step is 1 - forgetting.

    With ``gaussian``, x is taken as steady Gaussian noise, which a clipped update meets as the theory says.
    """
    return float(families.part(spec, "forecast").max_step(spec, x, gaussian=gaussian))
