"""Counts at many thresholds, and the choice of one."""
