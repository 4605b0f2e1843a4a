"""The traces of other tools, and logs of real runs. `docs/traces.md` describes them."""
