"""A datapath for each family of algorithms, composed of ``rtl.blocks``."""
