"""The daemon: a socket and a watched folder round one planner."""
