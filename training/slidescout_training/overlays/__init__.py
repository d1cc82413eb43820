"""Artifact augmentation: marks cut from dirty slides, changed at random, and laid on others."""
