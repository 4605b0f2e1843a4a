"""Subjects that keep their state in SQLite, PostgreSQL or Redis.

Each driver has a file, a row or a key of its own, and closes its connections. The servers are those
of `benchmarks/servers.py`, and must run before a subject is imported.
"""
