"""A jackpot's past: its meter over time, and what moved it."""
