"""Records become entries; entries are hashed, stored and read back. Internal."""
