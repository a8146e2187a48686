"""Making approved changes: see what would change, sign it, and do it once per case."""
