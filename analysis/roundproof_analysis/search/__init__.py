"""Finding rounds by a word, or by player, debit, table and time."""
