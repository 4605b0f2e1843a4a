"""Running unmodified threads and asyncio tasks on a schedule of ours. It knows nothing of TLA+.

The nearest library, frontrun 0.7, cannot serve here. It has a compiled part and needs its own
launcher or a pytest option. It controls neither a lock that was made before its patches nor a
thread that the code starts. It does not choose when to cancel a task, and does not end threads that
are stuck.
"""
