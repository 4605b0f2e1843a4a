"""A driver for leader election in the library pysyncobj."""
