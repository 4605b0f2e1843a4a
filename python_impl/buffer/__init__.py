"""A bounded buffer for threads, the same for asyncio, and a driver for each."""
