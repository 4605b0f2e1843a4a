"""From a spec to transitions and operator results: action split, wrappers, cache."""
