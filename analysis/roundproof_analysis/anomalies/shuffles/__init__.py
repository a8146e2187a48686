"""Signs that a deck was not shuffled."""
