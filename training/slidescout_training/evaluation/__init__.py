"""Scores of a model on labelled slides."""
