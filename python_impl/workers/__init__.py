"""Workers that share a job queue in SQLite, and its driver."""
