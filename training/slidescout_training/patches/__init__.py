"""Stochastic patch generation: patches are drawn as they are needed, and never stored."""
