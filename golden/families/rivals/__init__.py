"""The rivals that have a float model and no core: partial-update LMS, and two affine projections."""
