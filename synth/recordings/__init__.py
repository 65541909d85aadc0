"""Reading users' signals, and writing results back in the same kind.

``readers`` opens a file as columns, ``selection`` picks those that the user means, ``samples`` holds
them in memory, ``signals`` makes a scaled ``Recording`` of them, and ``results`` writes the outputs.
"""
