"""The record of past checks, so that targets may change, but not quietly."""
