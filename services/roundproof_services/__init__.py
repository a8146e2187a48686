"""The processes of Roundproof, one folder each. Internal."""
