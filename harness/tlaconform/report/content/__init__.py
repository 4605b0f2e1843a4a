"""What the reports say: for each kind of result, the blocks of its `Document`."""
