"""The archiver: the ledger topic, audited and signed, in a file."""
