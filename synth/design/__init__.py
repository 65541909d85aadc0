"""``python -m synth design``: from two recordings and a chip to the cheapest filter that meets a goal."""
