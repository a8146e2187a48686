"""Opening the ledger again and again, when some or all of it is in a store that may be away."""
