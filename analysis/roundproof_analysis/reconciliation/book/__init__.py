"""Reading a wallet's book as people save it. Where a file has two readings, neither is guessed."""
