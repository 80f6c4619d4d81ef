"""From cases to a verdict: gather, estimate, judge, audit and record."""
