"""Targets, and the rules that turn estimates into a verdict."""
