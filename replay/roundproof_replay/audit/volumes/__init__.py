"""Auditing volumes: each one by itself, a pit's as a series, and the watermarks over them."""
