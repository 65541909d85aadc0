"""Algorithms and sizes side by side, and the experiments behind the theory."""
