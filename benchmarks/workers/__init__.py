"""The queue of modules/workers on each kind of store, correct and with planted faults."""
