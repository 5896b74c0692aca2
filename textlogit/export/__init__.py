"""A model as a folder that needs only Python's standard library."""
