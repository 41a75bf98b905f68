"""From scores to a summary, and from a summary to a number."""
