"""Seeded input on which the two verifiers must agree. `make agreement` runs much more of it."""
