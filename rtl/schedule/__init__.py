"""The static schedule: values that know their clock, memories, and state that outlives a sample."""
