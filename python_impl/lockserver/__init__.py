"""A lock server and its clients on UDP, and their driver."""
