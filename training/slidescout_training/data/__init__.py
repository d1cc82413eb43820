"""Annotations, splits, scenes and batches."""
