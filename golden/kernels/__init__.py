"""What the compiled models share: numba, the kinds of number, and integer arithmetic."""
