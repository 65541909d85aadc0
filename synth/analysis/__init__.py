"""Measuring a run, and diagnosing the recordings behind it."""
