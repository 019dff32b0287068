"""Runs a checked spec on data. Only this layer decides when a source is scanned."""
