"""Paths and objects to tables, and tables to typed columns."""
