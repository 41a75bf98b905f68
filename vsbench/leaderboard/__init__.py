"""Suites, their entries, and the pages made of them."""
