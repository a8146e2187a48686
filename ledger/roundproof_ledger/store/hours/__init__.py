"""The index of hours, by which a period is read without the rest."""
