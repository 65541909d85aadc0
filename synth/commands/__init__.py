"""One thin module for each command. No other layer imports these."""
