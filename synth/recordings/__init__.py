"""Reading users' signals, and writing results back in the same kind."""
