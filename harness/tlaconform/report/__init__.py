"""Reports. `content/` words a result as a `Document`, and each format renders documents.

The formats are `terminal`, `html`, `junit` and `annotations`. JSON is written beside them,
straight from the results: programs read its keys, which must not move when a sentence does.
"""
