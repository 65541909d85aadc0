"""What the user asked for, as records, and the first steps from them: the signals and the Spec."""
