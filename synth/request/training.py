"""When an equaliser trains, when it adapts blindly, and when it trusts its own decisions."""

from dataclasses import dataclass

import numpy as np

from synth.request.options import Options

_MOST_DEFAULT_SYMBOLS = 4000
_DEFAULT_SHARE = 0.2


@dataclass(frozen=True)
class Training:
    """For how many symbols, from the first, ``train`` and ``blind`` are high. ``train`` has priority."""

    train: int = 0
    blind: int = 0

    def ports(self, stretch: slice) -> dict[str, np.ndarray]:
        """Return the two ports over a stretch, as keywords of ``Filter.process`` and ``cosim.verify``."""
        symbols = np.arange(stretch.start, stretch.stop)
        return {"train": symbols < self.train, "blind": symbols < self.blind}


def training_of(options: Options, symbols: int) -> Training | None:
    """Return the training of a run of this length, or None if the filter is no equaliser."""
    signals = options.signals
    if options.filter.constellation is None:
        return None
    if signals.train is None and signals.blind is None:
        return Training(train=min(round(_DEFAULT_SHARE * symbols), _MOST_DEFAULT_SYMBOLS))
    return Training(signals.train or 0, signals.blind or 0)
