"""The recursions, a module a family. Each has a ``FloatModel`` and, if it has hardware, a ``FixedModel``."""
