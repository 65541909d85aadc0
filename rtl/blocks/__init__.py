"""The arithmetic and storage that the families are composed of."""
