"""A tree of statements to a checked `Spec`, with every mistake that needs no data."""
