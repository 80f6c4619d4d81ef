"""A folder for each family of tasks, holding all that is particular to it."""
