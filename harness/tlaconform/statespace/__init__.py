"""The states and steps of a spec as data, whoever has found them."""
