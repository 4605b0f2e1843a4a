"""Simulated sockets. A `Host` is what the operating system is to the sockets of one process."""
