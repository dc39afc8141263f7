"""A stack's files, read into validated records."""
