"""Running unmodified threads and asyncio tasks on a schedule of ours. It knows nothing of TLA+."""
