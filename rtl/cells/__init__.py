"""Vendor cells, each with a portable twin."""
