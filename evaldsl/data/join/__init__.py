"""Several files as one source, matched row to row."""
