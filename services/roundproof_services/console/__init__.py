"""The console: a read-only site over a ledger file, which may be growing."""
