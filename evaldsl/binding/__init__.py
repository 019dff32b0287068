"""A checked spec and its data to a plan of what to count."""
