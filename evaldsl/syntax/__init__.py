"""Spec text to a tree of statements."""
