"""Datasets, splits, and the task that they make."""
