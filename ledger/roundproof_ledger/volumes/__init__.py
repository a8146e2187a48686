"""Volumes: a pit's old entries as immutable files, in a directory or on object storage."""
