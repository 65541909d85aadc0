"""The stages of the feedback loop that an option can replace: the error, and the step that scales it."""
