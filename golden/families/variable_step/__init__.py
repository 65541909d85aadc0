"""The variable step of ``nlms``, ``nclms`` and ``apde``. ``floating`` defines the recursion."""
