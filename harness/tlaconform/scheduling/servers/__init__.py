"""What the code says to databases and other servers, seen from its client libraries.

Each statement or command is a switch point. One that the server holds up is a wait.
"""
