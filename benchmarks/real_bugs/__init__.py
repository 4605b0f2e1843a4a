"""Specs and drivers for other libraries. `catalogue.py` lists them, with their versions.

Each folder stands alone: it has one spec, its config and `driver.py`. If the bug is in a current
release, `reproduce.py` shows it without tlaconform.
"""
