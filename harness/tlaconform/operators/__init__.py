"""The cases of a spec's operators, and TLC's result for each."""
