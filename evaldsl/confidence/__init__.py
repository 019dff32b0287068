"""Bounds on a value, for `at … confidence`."""
