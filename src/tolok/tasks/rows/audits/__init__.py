"""What classification and regression share in the audits: training data and production are tables of rows."""
