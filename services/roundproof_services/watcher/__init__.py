"""Following a ledger for alarms, as a long-running process."""
