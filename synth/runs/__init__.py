"""What ``build`` and ``simulate`` share: running a filter on the user's signals, and judging the result."""
