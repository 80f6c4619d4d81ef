"""What classification and regression share: a case is a row of a table."""
