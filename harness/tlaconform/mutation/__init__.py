"""Small changes to a spec, and which of them the suites fail to notice."""
