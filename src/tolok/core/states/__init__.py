"""The states that metrics are computed from, and how those of two parts merge."""
