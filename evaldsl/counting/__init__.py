"""Queries to tallies, in as few scans as possible."""
