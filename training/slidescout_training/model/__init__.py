"""The networks, their loss and their checkpoints."""
