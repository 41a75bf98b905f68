"""From stored predictions to results: measuring, averaging, ranking and pairing."""
