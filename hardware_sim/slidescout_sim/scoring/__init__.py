"""What a plan is worth as a finished scan."""
