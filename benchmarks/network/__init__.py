"""The lock server example, timed, and beside detangle."""
