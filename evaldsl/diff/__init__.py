"""Compares what two versions of a spec mean, with no data. What it cannot prove is unknown."""
