"""Dataset adapters, the catalog and splits."""
