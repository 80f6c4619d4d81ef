"""From files and in-memory objects to tables of untyped columns that know where each row came from."""
