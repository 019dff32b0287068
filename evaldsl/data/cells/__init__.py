"""Stored cells as text, labels, numbers and dates."""
