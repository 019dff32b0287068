"""Numerics that know nothing of specs or files."""
