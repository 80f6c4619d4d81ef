"""The ways in which people write tags and spans."""
