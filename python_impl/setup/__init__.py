"""Setting up a two-seat card game. `engine.Setup` runs it; `driver` and `operators` bind it."""
