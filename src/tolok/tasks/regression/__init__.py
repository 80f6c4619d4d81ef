"""Regression: one predicted number for each row."""
