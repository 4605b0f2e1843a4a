"""Ways to shorten the search through logs that the spec's text proves to keep its verdict."""
