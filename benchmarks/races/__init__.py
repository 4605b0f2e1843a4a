"""Code with and without concurrency faults, with specs and drivers. `catalogue.py` lists it all.

Every faulty subject agrees with its spec as long as calls come one at a time. No driver keeps any
state of its own, and no `state()` takes a lock, since a stuck call may still hold it.
"""
