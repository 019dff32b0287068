"""Terms to values, from tallies."""
