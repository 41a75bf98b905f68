"""Stored jobs, and the statistics computed from them."""
