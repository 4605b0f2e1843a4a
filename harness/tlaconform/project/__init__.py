"""What the user asks for: suites, settings and models, and the cache of results."""
