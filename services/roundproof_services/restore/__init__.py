"""Putting a ledger onto new topics: after a disaster, for a move, or to leave an embedded file."""
