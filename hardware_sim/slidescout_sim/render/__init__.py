"""Draws whole slides with their truth. Sizes here are in millimetres, as they are on a bench."""
