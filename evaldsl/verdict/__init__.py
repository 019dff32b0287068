"""Values to results, and results to a verdict."""
