"""From untyped columns to labels, keys, numbers and dates, each checked cell by cell."""
