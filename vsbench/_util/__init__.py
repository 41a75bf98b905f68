"""Helpers that know nothing of video summarization."""
