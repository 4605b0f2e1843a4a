"""The example systems, each a package of Python code with a TLA+ spec under modules/."""
