"""Ranked runs and their grades, made into tables that have one row for each query."""
