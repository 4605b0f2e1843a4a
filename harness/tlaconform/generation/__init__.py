"""Cases that nobody wrote: their types, the search for them, and shrinking."""
