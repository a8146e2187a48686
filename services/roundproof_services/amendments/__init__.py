"""Making amendments and publishing rules: see what would change, then do it, once per case."""
