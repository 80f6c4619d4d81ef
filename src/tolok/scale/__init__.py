"""More rows than memory holds, or than one machine should: tallies of parts, merged."""
