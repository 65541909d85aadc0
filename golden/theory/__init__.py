"""Closed forms for what an adaptive filter achieves. ``docs/theory.md`` lists them with their ranges.

The model is ``d = h'x + noise``, with Gaussian x and a plant h that may take a random walk.
Misalignment is ``E|h - w|^2``, not divided by ``|h|^2``. Levels are given as rms values and results
are powers. Levels, steps and thresholds may be arrays, which broadcast.

``forecast`` applies the right formulas to a Spec. The modules beside it hold the formulas themselves.
"""
