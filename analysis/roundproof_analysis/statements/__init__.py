"""One operator's part of a ledger, which they can be given without a competitor's."""
