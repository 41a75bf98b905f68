"""Which code a result rests on."""
