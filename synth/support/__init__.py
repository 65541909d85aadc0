"""Plumbing that every layer may use: the cache, output folders, plots and progress."""
