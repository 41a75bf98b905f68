"""Putting features, labels and streams into a dataset file."""
