"""Boxes from any common format, joined into one `Scene`."""
